package dev.inflight.view;

import dev.inflight.page.Block;
import dev.inflight.page.Text;
import dev.inflight.rank.Rankings;
import dev.inflight.result.JmhResults;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A result for the terminal: the conclusion, and then one table per benchmark. The page has the definitions. */
public final class ConsoleReport {
    /** Leaves room, in 80 lines, for the JVM's warning, the progress lines and the names of the files. */
    public static final int PRESET_LINE_COUNT = 72;

    private static final int MAX_LINE_LENGTH = 120;

    private ConsoleReport() {}

    /** Leaves the last scenarios to the page if the text would have more than {@code maxLineCount} lines. */
    public static String render(JmhResults results, int maxLineCount) {
        SuiteResults suite = SuiteResults.of(results);
        int scenarioCount = suite.scenarios().size();
        String text = renderScenarios(suite, scenarioCount);
        while (scenarioCount > 0 && text.lines().count() > maxLineCount) {
            text = renderScenarios(suite, --scenarioCount);
        }
        return text;
    }

    private static String renderScenarios(SuiteResults suite, int scenarioCount) {
        List<Block> conclusion = new ArrayList<>();
        NoiseWarning.findRunWarning(suite).ifPresent(conclusion::add);
        Recommendation.of(suite).ifPresent(recommendation -> conclusion.addAll(recommendation.createSummary()));
        List<List<Block>> sections = new ArrayList<>(List.of(conclusion));
        Rankings.groupBy(suite.scenarios().subList(0, scenarioCount), Scenario::descriptor)
                .forEach((descriptor, scenarios) -> sections.add(
                        List.of(new Block.Heading(2, descriptor.getTitle()), ScenarioTable.joinScenarios(scenarios))));
        sections.add(Rankings.of(suite.otherRows()));
        sections.add(createFooter(suite, suite.scenarios().size() - scenarioCount));
        return sections.stream()
                .filter(section -> !section.isEmpty())
                .map(section -> section.stream()
                        .map(block -> Text.render(List.of(block)))
                        .collect(Collectors.joining()))
                .collect(Collectors.joining("\n"))
                .lines()
                .flatMap(line -> Text.wrapLine(line, MAX_LINE_LENGTH).stream())
                .map(line -> line.stripTrailing() + "\n")
                .collect(Collectors.joining());
    }

    private static List<Block> createFooter(SuiteResults suite, int omittedCount) {
        List<Block> footer = new ArrayList<>();
        if (omittedCount > 0) {
            footer.add(new Block.Paragraph("Tables that are only on the page: " + omittedCount + "."));
        } else {
            suite.results()
                    .getSkipReasons()
                    .forEach((scope, reason) -> footer.add(new Block.Paragraph("Skipped " + scope + ": " + reason)));
        }
        NoiseWarning.findNote(suite.scenarios().stream()
                        .limit(suite.scenarios().size() - omittedCount)
                        .filter(scenario -> !scenario.isStrategyRanking())
                        .toList())
                .ifPresent(footer::add);
        if (!suite.scenarios().isEmpty()) {
            footer.add(new Block.Paragraph(
                    "Times are wall times, and ± is the 95% interval over forks. The page defines each column."));
        }
        return footer;
    }
}
