package dev.inflight.trend;

import static dev.inflight.page.Numbers.formatFactor;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.CostScale;
import dev.inflight.gate.Verdict;
import dev.inflight.gate.VerdictView;
import dev.inflight.page.Axis;
import dev.inflight.page.Block;
import dev.inflight.page.Html;
import dev.inflight.page.Json;
import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Renders a trend as blocks, as JSON or as a page. */
public final class TrendView extends VerdictView {
    private static final List<String> HEADER =
            List.of("benchmark", "verdict", "cost ratio", "before", "latest", "changes");

    /** A long history can have hundreds of changes or warnings. The latest are shown, and the JSON has all. */
    private static final int MAX_LIST_SIZE = 8;

    private static final Pattern COMMIT_HASH = Pattern.compile("([0-9a-f]{10})[0-9a-f]{30,}");

    private final Trend trend;
    private final List<String> commits;
    private final List<Block.Marker> environmentMarkers = new ArrayList<>();

    public TrendView(Trend trend) {
        super(HEADER, trend.getRows().stream().map(row -> row.getSeries().key()).toList());
        this.trend = trend;
        List<History.Run> runs = trend.getHistory().getRuns();
        commits = runs.stream()
                .map(run -> COMMIT_HASH.matcher(run.commit()).replaceAll("$1"))
                .toList();
        for (int index = 0; index < runs.size(); index++) {
            List<String> changes = runs.get(index).environmentChanges();
            if (!changes.isEmpty()) {
                environmentMarkers.add(
                        new Block.Marker(index, "At " + commits.get(index) + ", " + String.join(", and ", changes)));
            }
        }
    }

    @Override
    public String toJson() {
        return Json.render(TrendJson.create(trend));
    }

    public String toHtml() {
        List<Block> blocks = toBlocks(Integer.MAX_VALUE);
        blocks.add(new Block.Heading(2, "The suite"));
        blocks.add(createChart("Geometric mean", trend.getGeometricMean()));
        blocks.add(new Block.Heading(2, "Each row, worst first"));
        trend.getRows().forEach(row -> blocks.add(createChart(formatName(row), row)));
        return Html.render("JMH trend", blocks);
    }

    @Override
    protected List<Block> createDocument(List<Block> table) {
        List<Block> blocks = new ArrayList<>(List.of(createSummary()));
        SeriesFit mean = trend.getGeometricMean().fit();
        blocks.add(new Block.Paragraph(
                Numbers.formatCount(commits.size(), "result") + ", from " + commits.getFirst() + " to "
                        + commits.getLast() + ". The geometric mean of the costs is "
                        + formatFactor(Math.exp(mean.getLatestLogCost() - mean.getFirstLogCost())) + " its first level"
                        + (mean.changes().isEmpty() ? "" : ": " + describeChanges(trend.getGeometricMean())) + "."));
        if (!environmentMarkers.isEmpty()) {
            blocks.add(new Block.Bullets(keepLatest(environmentMarkers.stream()
                    .map(marker -> marker.label() + ".")
                    .toList())));
        }
        keepLatest(trend.getHistory().getWarnings())
                .forEach(warning -> blocks.add(new Block.Paragraph("Warning: " + warning)));
        blocks.addAll(table);
        blocks.add(new Block.Paragraph("A verdict is on a step in the last "
                + Numbers.formatCount(trend.getDetector().window(), "result")
                + ", or on a drift that continues. Older changes"
                + " are listed and do not fail. A cost ratio above 1× is worse, and a change below the threshold of "
                + Numbers.formatPlain(trend.getDetector().threshold().percent()) + "% does not count."));
        if (trend.getHistory().isLatestComplete()
                && trend.getRows().stream().anyMatch(row -> row.verdict() == Verdict.MISSING)) {
            blocks.add(new Block.Paragraph(
                    "--allow-missing[=REGEX] accepts rows that were renamed or removed on purpose."));
        }
        return blocks;
    }

    private Block createSummary() {
        String counts = Verdict.formatCounts(
                        trend.getRows().stream().map(SeriesTrend::verdict).toList()) + ".";
        if (trend.getExitCode() == Comparison.FAILED) {
            String causes = (trend.getHistory().isLatestComplete() ? "" : "the latest result is incomplete; ")
                    + (trend.getGeometricMean().isFailing() ? "the geometric mean regressed; " : "");
            return new Block.Callout(Block.Tone.BAD, "Failed: " + causes + counts);
        }
        return trend.getRows().stream().anyMatch(row -> row.verdict() == Verdict.UNCLEAR && row.getRatio() > 1)
                ? new Block.Callout(Block.Tone.DOUBTFUL, "No regression is proven, but a row may be slower: " + counts)
                : new Block.Callout(Block.Tone.GOOD, "Passed: " + counts);
    }

    @Override
    protected List<TableRow> createRows() {
        return trend.getRows().stream().map(this::createRow).toList();
    }

    private TableRow createRow(SeriesTrend row) {
        CostScale scale = row.getSeries().scale();
        List<String> cells = List.of(
                formatName(row),
                row.verdict().getId(),
                formatFactor(row.getRatio()),
                scale.formatScore(scale.toScore(row.baseLogCost())),
                scale.formatScore(scale.toScore(row.fit().getLatestLogCost())),
                describeChanges(row));
        boolean collapsed = row.verdict() == Verdict.UNCHANGED
                && row.fit().changes().isEmpty()
                && row.getSeries().getModeRatio() == 1;
        return new TableRow(
                cells,
                row.verdict(),
                row.isFailing() ? Comparison.FAILED : Comparison.PASSED,
                collapsed,
                formatName(row));
    }

    private Block createChart(String name, SeriesTrend row) {
        CostScale scale = row.getSeries().scale();
        NavigableMap<Double, Double> measured = new TreeMap<>();
        row.getSeries()
                .points()
                .forEach(point ->
                        measured.put((double) point.runIndex(), scale.toScore(point.logCost() - point.modeOffset())));
        NavigableMap<Double, Double> fitted = new TreeMap<>();
        for (Segment segment : row.fit().segments()) {
            // A slope in log cost is a curve on the linear axis.
            int stride = Math.max(1, (segment.lastRun() - segment.firstRun()) / 24);
            for (int run = segment.firstRun(); run < segment.lastRun(); run += stride) {
                fitted.put((double) run, scale.toScore(segment.getLogCost(run)));
            }
            fitted.put((double) segment.lastRun(), scale.toScore(segment.getLogCost(segment.lastRun())));
        }
        Map<String, NavigableMap<Double, Double>> lines = new LinkedHashMap<>();
        lines.put("measured", measured);
        lines.put("fitted level", fitted);
        List<Block.Marker> markers = new ArrayList<>(getLastItems(environmentMarkers));
        getLastItems(row.fit().changes())
                .forEach(change -> markers.add(new Block.Marker(
                        change.kind() == Change.Kind.STEP ? change.lastRun() : change.firstRun(),
                        describeChange(change))));
        String title = name + ": " + (row.verdict().getId() + " " + formatFactor(row.getRatio())).strip();
        String direction = scale.twoSided() ? "" : scale.higherIsBetter() ? "; higher is better" : "; lower is better";
        return new Block.Lines(
                title,
                Axis.ofLabels("commit", commits),
                Axis.ofDataRange(scale.unit() + direction),
                lines,
                markers,
                name);
    }

    private String formatName(SeriesTrend row) {
        return formatName(row.getSeries().key(), row.getSeries().metric());
    }

    private String describeChanges(SeriesTrend row) {
        List<String> parts = new ArrayList<>();
        int firstRun = row.getSeries().points().getFirst().runIndex();
        if (firstRun > 0) {
            parts.add("added at " + commits.get(firstRun));
        }
        if (row.getSeries().getModeRatio() > 1) {
            parts.add("bimodal, with levels " + formatFactor(row.getSeries().getModeRatio()) + " apart");
        }
        parts.addAll(keepLatest(
                row.fit().changes().stream().map(this::describeChange).toList()));
        if (row.verdict() == Verdict.REMOVED || row.verdict() == Verdict.MISSING) {
            parts.add("absent since "
                    + commits.get(row.getSeries().points().getLast().runIndex() + 1));
        }
        return String.join("; ", parts);
    }

    private String describeChange(Change change) {
        boolean isRange = change.firstRun() < change.lastRun();
        String range = commits.get(change.firstRun()) + (isRange ? " to " + commits.get(change.lastRun()) : "");
        String ratio = formatFactor(change.ratio());
        return switch (change.kind()) {
            case STEP -> {
                boolean environmentChanged = environmentMarkers.stream()
                        .anyMatch(marker -> marker.x() >= change.firstRun() && marker.x() <= change.lastRun());
                yield "step of " + ratio + (isRange ? " at one of " : " at ") + range
                        + (environmentChanged ? " (another machine or JDK)" : "");
            }
            case OUTLIER -> "outlier of " + ratio + " at " + range;
            case DRIFT ->
                "drift of " + ratio + " from " + range
                        + String.format(Locale.ROOT, " (%+.2f%% per result)", 100 * (change.getRatioPerResult() - 1));
        };
    }

    private static List<String> keepLatest(List<String> items) {
        List<String> kept = new ArrayList<>(getLastItems(items));
        if (kept.size() < items.size()) {
            kept.addFirst((items.size() - kept.size()) + " earlier ones are in --format json");
        }
        return kept;
    }

    private static <T> List<T> getLastItems(List<T> items) {
        return items.subList(Math.max(0, items.size() - MAX_LIST_SIZE), items.size());
    }
}
