package dev.inflight.gate;

import static dev.inflight.page.Numbers.formatFactor;

import dev.inflight.page.Block;
import dev.inflight.page.Json;
import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Renders a comparison as blocks or as JSON. */
public final class ComparisonView extends VerdictView {
    public static final String DEFAULT_JAR = "target/benchmarks.jar";

    private static final List<String> HEADER =
            List.of("benchmark", "verdict", "cost ratio", "95% interval", "base", "new", "note");
    private static final int MAX_IGNORED_METRIC_COUNT = 10;

    private final Comparison comparison;
    private final String jar;

    /** The commands that rerun a row name {@code jar}. */
    public ComparisonView(Comparison comparison, String jar) {
        super(HEADER, comparison.findings().stream().map(Finding::key).toList());
        this.comparison = comparison;
        this.jar = jar;
    }

    @Override
    public String toJson() {
        return Json.render(ComparisonJson.create(comparison, jar));
    }

    @Override
    protected List<Block> createDocument(List<Block> table) {
        List<Block> blocks = new ArrayList<>();
        blocks.add(createSummary());
        blocks.add(
                new Block.Paragraph("BASE is " + comparison.baseName() + ", and NEW is " + comparison.newName() + "."));
        comparison.failures().forEach(failure -> blocks.add(new Block.Paragraph(failure)));
        comparison.warnings().forEach(warning -> blocks.add(new Block.Paragraph("Warning: " + warning)));
        blocks.addAll(table);
        describeSensitivity().map(Block.Paragraph::new).ifPresent(blocks::add);
        describeIgnoredMetrics().map(Block.Paragraph::new).ifPresent(blocks::add);
        blocks.addAll(createLegend());
        blocks.addAll(createAdvice());
        return blocks;
    }

    private Block createSummary() {
        String verdictCounts = Verdict.formatCounts(
                comparison.findings().stream().map(Finding::verdict).toList());
        String counts = (comparison.failures().isEmpty() ? "" : "a run is incomplete; ")
                + (verdictCounts.isEmpty() ? "no row to judge" : verdictCounts) + ".";
        if (comparison.getExitCode() == Comparison.FAILED) {
            return new Block.Callout(Block.Tone.BAD, "Failed: " + counts);
        }
        double[] unprovenRatios = comparison.findings().stream()
                .filter(Finding::isUnprovenSlowdown)
                .mapToDouble(finding -> finding.estimate().ratio())
                .sorted()
                .toArray();
        if (unprovenRatios.length == 0) {
            return new Block.Callout(Block.Tone.GOOD, "Passed: " + counts);
        }
        String slowdowns = (unprovenRatios.length == 1
                        ? "1 row may be slower ("
                        : unprovenRatios.length + " rows may be slower (up to ")
                + formatFactor(unprovenRatios[unprovenRatios.length - 1]) + ")";
        return new Block.Callout(
                Block.Tone.DOUBTFUL,
                comparison.getExitCode() == Comparison.PASSED
                        ? "No regression is proven, but " + slowdowns + ": " + counts
                        : "Cannot tell: " + slowdowns + "; " + counts);
    }

    /** Excludes allocation, which is nearly deterministic and would bias the median. */
    private Optional<String> describeSensitivity() {
        List<Finding> rows = comparison.findings().stream()
                .filter(finding -> finding.metric().kind() != MetricSpec.Kind.BYTES)
                .filter(finding -> !Double.isNaN(finding.estimate().detectableRatio()))
                .sorted(Comparator.comparingDouble(finding -> finding.estimate().detectableRatio()))
                .toList();
        if (rows.isEmpty()) {
            return Optional.empty();
        }
        String median = "The smallest slowdown that this run could detect, with 80% power, is "
                + formatDetectable(rows.get(rows.size() / 2));
        Finding noisiest = rows.getLast();
        return Optional.of(
                rows.size() == 1
                        ? median + "."
                        : median + " in the median row and " + formatDetectable(noisiest) + " in the noisiest, "
                                + formatName(noisiest.key(), noisiest.metric()) + ".");
    }

    private static String formatDetectable(Finding finding) {
        double slowdown = finding.estimate().detectableRatio() - 1;
        return slowdown > 1 ? "over 100%" : Numbers.formatPercent(slowdown);
    }

    private Optional<String> describeIgnoredMetrics() {
        List<IgnoredMetric> metrics = comparison.ignoredMetrics();
        if (metrics.isEmpty()) {
            return Optional.empty();
        }
        int omittedCount = metrics.size() - MAX_IGNORED_METRIC_COUNT;
        return Optional.of(metrics.stream()
                .limit(MAX_IGNORED_METRIC_COUNT)
                .map(IgnoredMetric::describeChange)
                .collect(Collectors.joining(
                        ", ",
                        "Not judged without --metric NAME: ",
                        omittedCount > 0 ? " and " + omittedCount + " more." : ".")));
    }

    private List<Block> createLegend() {
        List<Block> legend = new ArrayList<>();
        legend.add(new Block.Paragraph("Scores are geometric means over forks. A cost ratio above 1× is worse, and a"
                + " change below the threshold of " + Numbers.formatPlain(comparison.thresholdPercent())
                + "% does not count."));
        if (!comparison.getFindings(Verdict.UNCLEAR).isEmpty()) {
            legend.add(
                    new Block.Paragraph("\"Unclear\" means that a row moved by the threshold, but that is not proven."
                            + " A proof takes more than the row's own interval, since runs drift and one of many rows"
                            + " moves by chance. With --fail-on-unclear, every such slowdown exits with 3."));
        }
        return legend;
    }

    private List<Block> createAdvice() {
        List<Block> advice = new ArrayList<>();
        List<String> rerunCommands = comparison.getFindings(Verdict.REGRESSION).stream()
                .map(finding -> ShellCommands.formatRerun(finding, jar))
                .distinct()
                .toList();
        if (!rerunCommands.isEmpty()) {
            advice.add(new Block.Paragraph("Rerun the regressions with:"));
            advice.add(new Block.Code(rerunCommands));
        }
        boolean hasRejectedRemoval = comparison.getFindings(Verdict.MISSING).stream()
                .anyMatch(finding -> !Double.isNaN(finding.scores().base()) && finding.exitCode() == Comparison.FAILED);
        if (hasRejectedRemoval && !comparison.missingRowsPattern().isEmpty()) {
            advice.add(new Block.Paragraph("A benchmark that crashed is missing too."
                    + " If these were renamed or removed on purpose, accept them alone with:"));
            advice.add(
                    new Block.Code("--allow-missing=" + ShellCommands.quoteArgument(comparison.missingRowsPattern())));
        }
        return advice;
    }

    @Override
    protected List<TableRow> createRows() {
        return comparison.findings().stream().map(this::createRow).toList();
    }

    private TableRow createRow(Finding finding) {
        Finding.Estimate estimate = finding.estimate();
        Finding.Scores scores = finding.scores();
        List<String> cells = List.of(
                formatName(finding.key(), finding.metric()),
                finding.verdict().getId(),
                formatFactor(estimate.ratio()),
                Double.isNaN(estimate.low())
                        ? ""
                        : Numbers.formatRatio(estimate.low()) + " to " + Numbers.formatRatio(estimate.high()),
                scores.scale().formatScore(scores.base()),
                scores.scale().formatScore(scores.next()),
                finding.note());
        return new TableRow(cells, finding.verdict(), finding.exitCode(), finding.verdict() == Verdict.UNCHANGED, "");
    }
}
