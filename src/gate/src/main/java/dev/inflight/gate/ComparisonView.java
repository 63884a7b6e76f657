package dev.inflight.gate;

import static dev.inflight.page.Numbers.formatFactor;

import dev.inflight.page.Block;
import dev.inflight.page.Json;
import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** Renders a comparison as blocks or as JSON. */
public final class ComparisonView extends VerdictView {
    public static final String DEFAULT_JAR = "target/benchmarks.jar";

    private static final List<String> HEADER =
            List.of("benchmark", "verdict", "cost ratio", "95% interval", "base", "new", "note");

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
        ObjectNode report = Json.createObject()
                .put("exitCode", comparison.getExitCode())
                .put("thresholdPercent", comparison.thresholdPercent())
                .putPOJO("failures", comparison.failures())
                .putPOJO("warnings", comparison.warnings())
                .putPOJO("ignoredMetrics", comparison.ignoredMetrics());
        report.putArray("rows");
        for (Finding finding : comparison.findings()) {
            ObjectNode row = addJsonRow(report, finding.key(), finding.metric())
                    .put("verdict", finding.verdict().getId())
                    .put("exitCode", finding.exitCode())
                    .put("ratio", toJsonNumber(finding.estimate().ratio()))
                    .put("ratioLow", toJsonNumber(finding.estimate().low()))
                    .put("ratioHigh", toJsonNumber(finding.estimate().high()))
                    .put("bestRatio", toJsonNumber(finding.estimate().bestRatio()))
                    .put("pValue", toJsonNumber(finding.estimate().pValue()))
                    .put("detectableRatio", toJsonNumber(finding.estimate().detectableRatio()))
                    .put("baseScore", toJsonNumber(finding.scores().base()))
                    .put("newScore", toJsonNumber(finding.scores().next()))
                    .put("unit", finding.scores().scale().unit())
                    .put("note", finding.note());
            if (finding.verdict() == Verdict.REGRESSION) {
                row.put("rerun", ShellCommands.formatRerun(finding, jar));
            }
        }
        return Json.render(report);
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
        addSensitivity(blocks);
        if (!comparison.ignoredMetrics().isEmpty()) {
            String metrics = String.join(", ", comparison.ignoredMetrics());
            blocks.add(new Block.Paragraph("Not judged without --metric NAME: " + metrics + "."));
        }
        addLegend(blocks);
        addAdvice(blocks);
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
        DoubleSummaryStatistics unproven = comparison.findings().stream()
                .filter(Finding::isUnprovenSlowdown)
                .collect(Collectors.summarizingDouble(
                        finding -> finding.estimate().ratio()));
        if (unproven.getCount() == 0) {
            return new Block.Callout(Block.Tone.GOOD, "Passed: " + counts);
        }
        String slowdowns = Numbers.formatCount(unproven.getCount(), "row") + " may be slower ("
                + (unproven.getCount() == 1 ? "" : "up to ") + formatFactor(unproven.getMax()) + ")";
        return new Block.Callout(
                Block.Tone.DOUBTFUL,
                comparison.getExitCode() == Comparison.PASSED
                        ? "No regression is proven, but " + slowdowns + ": " + counts
                        : "Cannot tell: " + slowdowns + "; " + counts);
    }

    /** Excludes allocation, which is nearly deterministic and would bias the median. */
    private void addSensitivity(List<Block> blocks) {
        List<Finding> rows = comparison.findings().stream()
                .filter(finding -> finding.metric().kind() != MetricSpec.Kind.BYTES)
                .filter(finding -> !Double.isNaN(finding.estimate().detectableRatio()))
                .sorted(Comparator.comparingDouble(finding -> finding.estimate().detectableRatio()))
                .toList();
        if (!rows.isEmpty()) {
            Finding noisiest = rows.getLast();
            String range = " in the median row and " + formatDetectable(noisiest) + " in the noisiest, "
                    + formatName(noisiest.key(), noisiest.metric());
            blocks.add(new Block.Paragraph("The smallest slowdown that this run could detect, with 80% power, is "
                    + formatDetectable(rows.get(rows.size() / 2)) + (rows.size() == 1 ? "" : range) + "."));
        }
    }

    private static String formatDetectable(Finding finding) {
        double slowdown = finding.estimate().detectableRatio() - 1;
        return slowdown > 1 ? "over 100%" : Numbers.formatPercent(slowdown);
    }

    private void addLegend(List<Block> blocks) {
        blocks.add(new Block.Paragraph("Scores are geometric means over forks. A cost ratio above 1× is worse, and a"
                + " change below the threshold of " + Numbers.formatPlain(comparison.thresholdPercent())
                + "% does not count."));
        if (!comparison.getFindings(Verdict.UNCLEAR).isEmpty()) {
            blocks.add(
                    new Block.Paragraph("\"Unclear\" means that a row moved by the threshold, but that is not proven."
                            + " A proof takes more than the row's own interval, since runs drift and one of many rows"
                            + " moves by chance. With --fail-on-unclear, every such slowdown exits with 3."));
        }
    }

    private void addAdvice(List<Block> blocks) {
        List<String> rerunCommands = comparison.getFindings(Verdict.REGRESSION).stream()
                .map(finding -> ShellCommands.formatRerun(finding, jar))
                .distinct()
                .toList();
        if (!rerunCommands.isEmpty()) {
            blocks.add(new Block.Paragraph("Rerun the regressions with:"));
            blocks.add(new Block.Code(rerunCommands));
        }
        if (!comparison.missingRowsPattern().isEmpty()) {
            blocks.add(new Block.Paragraph("A benchmark that crashed is missing too."
                    + " If these were renamed or removed on purpose, accept them alone with:"));
            blocks.add(
                    new Block.Code("--allow-missing=" + ShellCommands.quoteArgument(comparison.missingRowsPattern())));
        }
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
