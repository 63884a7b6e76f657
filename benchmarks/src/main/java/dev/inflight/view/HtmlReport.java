package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.gate.Comparison;
import dev.inflight.gate.cli.JmhReportCommand;
import dev.inflight.page.Block;
import dev.inflight.page.Html;
import dev.inflight.rank.Rankings;
import dev.inflight.result.JmhResults;
import dev.inflight.suite.BenchmarkDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The page of a result. It renders only recorded figures, so one file always gives the same page. */
public final class HtmlReport {
    /** A section with more scenarios than this collapses all but its first. */
    private static final int MAX_EXPANDED_SCENARIOS = 4;

    private final SuiteResults suite;
    private final Map<String, List<Block>> insertedBlocks;
    private final List<Block> blocks = new ArrayList<>();

    private HtmlReport(JmhResults results, Map<String, List<Block>> insertedBlocks) {
        this.suite = SuiteResults.of(results);
        this.insertedBlocks = insertedBlocks;
    }

    public static String render(JmhResults results, @Nullable Comparison comparison) {
        return new HtmlReport(results, Map.of()).renderPage(comparison);
    }

    /** {@code insertedBlocks} precede the section of the benchmark class whose simple name is their key. */
    public static String renderWith(JmhResults results, Map<String, List<Block>> insertedBlocks) {
        return new HtmlReport(results, insertedBlocks).renderPage(null);
    }

    private String renderPage(@Nullable Comparison comparison) {
        boolean hasSuiteRows = !suite.scenarios().isEmpty();
        blocks.addAll(JmhReportCommand.createOpening(suite.results(), comparison));
        NoiseWarning.findRunWarning(suite).ifPresent(blocks::add);
        if (hasSuiteRows) {
            addSuiteSections();
        } else {
            blocks.add(new Block.Contents());
        }
        blocks.addAll(Rankings.of(suite.otherRows()));
        addSection("Not run", createSkippedTable());
        addSection("Environment", List.of(Rankings.createEnvironmentBlock(suite.results())));
        String title = hasSuiteRows ? "inflight: how to run N calls with a limit" : "JMH results";
        return Html.render(comparison == null ? title : "JMH results against a baseline", blocks);
    }

    private void addSuiteSections() {
        Recommendation.of(suite).ifPresent(recommendation -> {
            addSection("The answer", recommendation.createSummary());
            blocks.addAll(recommendation.createEvidence());
        });
        blocks.add(
                new Block.Paragraph("Unless a section says otherwise, each call waits on a timer and does no work, so"
                        + " the times show how calls are scheduled. All times are wall times. A fork is one fresh JVM, and ± is"
                        + " the 95% interval over the forks."));
        blocks.add(new Block.Contents());
        addSection(MigrationAdvice.TITLE, MigrationAdvice.createBlocks(suite.getStrategyRankings()));
        Rankings.groupBy(suite.scenarios(), Scenario::descriptor).forEach(this::addBenchmarkSection);
        addSection("Behaviour", BehaviourTable.createBlocks());
    }

    private void addBenchmarkSection(BenchmarkDescriptor descriptor, List<Scenario> scenarios) {
        blocks.addAll(insertedBlocks.getOrDefault(descriptor.getClassName(), List.of()));
        blocks.add(new Block.Heading(2, descriptor.getTitle()));
        if (!descriptor.getDescription().isEmpty()) {
            blocks.add(new Block.Paragraph(descriptor.getDescription()));
        }
        NoiseWarning.findNote(scenarios).ifPresent(blocks::add);
        for (Scenario scenario : scenarios) {
            Block bars = new ScenarioTable(scenario).toBars();
            if (scenarios.size() > MAX_EXPANDED_SCENARIOS && !scenario.equals(scenarios.getFirst())) {
                blocks.add(new Block.Details(scenario.formatConditions(), List.of(bars)));
            } else {
                blocks.addAll(List.of(new Block.Heading(3, scenario.formatConditions()), bars));
            }
        }
        blocks.addAll(ParameterCharts.createCharts(scenarios));
        if (scenarios.getFirst().isStrategyRanking() && scenarios.size() > 1) {
            List<Block> tables = new ArrayList<>();
            addPoolRatios(
                    tables, "Each cell is a strategy's time divided by the pool's.", PoolRatioTable.LIMITED_STRATEGIES);
            addPoolRatios(
                    tables,
                    "Two strategies can beat the pool. Hedging sends a slow call a second time, and longest first needs"
                            + " an estimate of each call's duration. A cell is the time divided by the pool's.",
                    PoolRatioTable.STRATEGIES_WITH_PREREQUISITES);
            addSection("How the delays matter", tables);
        }
    }

    private void addPoolRatios(List<Block> target, String introduction, List<Contender> contenders) {
        Block.Table table = PoolRatioTable.createTable(suite.getStrategyRankings(), contenders);
        if (!table.rows().isEmpty()) {
            target.addAll(List.of(new Block.Paragraph(introduction), table));
        }
    }

    private List<Block> createSkippedTable() {
        List<List<String>> lines = suite.results().getSkipReasons().entrySet().stream()
                .map(skip -> List.of(skip.getKey(), skip.getValue()))
                .toList();
        return lines.isEmpty() ? List.of() : List.of(new Block.Table(List.of("skipped", "reason"), lines));
    }

    private void addSection(String title, List<Block> content) {
        if (!content.isEmpty()) {
            blocks.add(new Block.Heading(2, title));
            blocks.addAll(content);
        }
    }
}
