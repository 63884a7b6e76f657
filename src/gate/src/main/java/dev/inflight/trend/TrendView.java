package dev.inflight.trend;

import static dev.inflight.gate.Ratios.formatRatio;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.CostScale;
import dev.inflight.gate.RowNames;
import dev.inflight.gate.Verdict;
import dev.inflight.page.Axis;
import dev.inflight.page.Block;
import dev.inflight.page.Html;
import dev.inflight.page.Json;
import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Renders a trend as blocks, as JSON or as a page. */
public final class TrendView {
    private static final List<String> HEADER =
            List.of("benchmark", "verdict", "cost ratio", "first", "latest", "changes");

    /** A long history can have hundreds of changes or warnings. The latest are shown, and the JSON has all. */
    private static final int MAX_LIST_SIZE = 8;

    private static final Pattern COMMIT_HASH = Pattern.compile("([0-9a-f]{10})[0-9a-f]{30,}");

    private final Trend trend;
    private final RowNames rowNames;
    private final List<String> commits;
    private final List<Block.Marker> environmentMarkers = new ArrayList<>();

    public TrendView(Trend trend) {
        this.trend = trend;
        rowNames = new RowNames(
                trend.getRows().stream().map(row -> row.series().key()).toList());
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

    /** Collapses the rows that never changed. A table has every regression, and other rows up to {@code rowLimit}. */
    public List<Block> createBlocks(int rowLimit) {
        Map<Boolean, List<SeriesTrend>> rowsByStability = trend.getRows().stream()
                .collect(Collectors.partitioningBy(row ->
                        row.verdict() == Verdict.UNCHANGED && row.changes().isEmpty()));
        List<SeriesTrend> stableRows = rowsByStability.getOrDefault(true, List.of());
        List<Block> blocks = createDocument(createTable(rowsByStability.getOrDefault(false, List.of()), rowLimit));
        if (!stableRows.isEmpty()) {
            String subject =
                    stableRows.size() == 1 ? "1 row has" : Numbers.formatInteger(stableRows.size()) + " rows have";
            blocks.add(
                    new Block.Details(subject + " no change point and no drift.", createTable(stableRows, rowLimit)));
        }
        return blocks;
    }

    /** Lists every row in one table. */
    public List<Block> createExpandedBlocks() {
        return createDocument(createTable(trend.getRows(), Integer.MAX_VALUE));
    }

    public String toJson() {
        return Json.render(TrendJson.create(trend));
    }

    public String toHtml() {
        List<Block> blocks = createBlocks(Integer.MAX_VALUE);
        blocks.add(new Block.Heading(2, "The suite"));
        blocks.add(createChart("Geometric mean", trend.getGeometricMean()));
        blocks.add(new Block.Heading(2, "Each row, worst first"));
        for (SeriesTrend row : trend.getRows()) {
            blocks.add(new Block.Anchor(formatName(row)));
            blocks.add(createChart(formatName(row), row));
        }
        return Html.render("JMH trend", blocks);
    }

    private List<Block> createDocument(List<Block> table) {
        List<Block> blocks = new ArrayList<>(List.of(createSummary()));
        SeriesTrend mean = trend.getGeometricMean();
        blocks.add(new Block.Paragraph(commits.size() + " results, from " + commits.getFirst() + " to "
                + commits.getLast() + ". The geometric mean of the costs is " + formatRatio(mean.getRatio())
                + " its first level (" + mean.verdict().getId() + ")"
                + (mean.changes().isEmpty() ? "" : ": " + describeChanges(mean)) + "."));
        if (!environmentMarkers.isEmpty()) {
            blocks.add(new Block.Bullets(keepLatest(environmentMarkers.stream()
                    .map(marker -> marker.label() + ".")
                    .toList())));
        }
        keepLatest(trend.getHistory().getWarnings())
                .forEach(warning -> blocks.add(new Block.Paragraph("Warning: " + warning)));
        blocks.addAll(table);
        blocks.add(
                new Block.Paragraph("The cost ratio compares a row's latest fitted level with its first, and above 1×"
                        + " is worse. A change below the threshold of "
                        + Numbers.formatPlain(trend.getThreshold().percent()) + "% does not count."));
        return blocks;
    }

    private Block createSummary() {
        String counts = Verdict.formatCounts(
                        trend.getRows().stream().map(SeriesTrend::verdict).toList()) + ".";
        if (trend.getExitCode() == Comparison.FAILED) {
            boolean meanRegressed = trend.getGeometricMean().verdict() == Verdict.REGRESSION;
            return new Block.Callout(
                    Block.Tone.BAD, "Failed: " + (meanRegressed ? "the geometric mean regressed; " : "") + counts);
        }
        if (!trend.getHistory().getLatestProblems().isEmpty()) {
            return new Block.Callout(
                    Block.Tone.DOUBTFUL, "No regression is proven, but the latest result is incomplete: " + counts);
        }
        return trend.getRows().stream().anyMatch(row -> row.verdict() == Verdict.UNCLEAR && row.getRatio() > 1)
                ? new Block.Callout(Block.Tone.DOUBTFUL, "No regression is proven, but a row may be slower: " + counts)
                : new Block.Callout(Block.Tone.GOOD, "Passed: " + counts);
    }

    private List<Block> createTable(List<SeriesTrend> trends, int rowLimit) {
        List<List<String>> rows = new ArrayList<>();
        Map<Integer, Block.Tone> tones = new HashMap<>();
        Map<Block.Cell, String> links = new HashMap<>();
        for (SeriesTrend row : trends) {
            if (row.verdict() == Verdict.REGRESSION) {
                tones.put(rows.size(), Block.Tone.BAD);
            } else if (rows.size() >= rowLimit) {
                break;
            } else if (row.verdict() == Verdict.IMPROVEMENT) {
                tones.put(rows.size(), Block.Tone.GOOD);
            }
            links.put(new Block.Cell(rows.size(), 0), formatName(row));
            CostScale scale = row.series().scale();
            rows.add(List.of(
                    formatName(row),
                    row.verdict().getId(),
                    formatRatio(row.getRatio()),
                    scale.formatScore(scale.toScore(row.getFirstLogCost())),
                    scale.formatScore(scale.toScore(row.getLatestLogCost())),
                    describeChanges(row)));
        }
        List<Block> blocks = new ArrayList<>();
        if (!rows.isEmpty()) {
            blocks.add(new Block.Table(HEADER, rows, tones).withLinks(links));
        }
        if (rows.size() < trends.size()) {
            blocks.add(new Block.Paragraph((trends.size() - rows.size()) + " more pass; --all lists them."));
        }
        return blocks;
    }

    private Block createChart(String name, SeriesTrend row) {
        CostScale scale = row.series().scale();
        NavigableMap<Double, Double> measured = new TreeMap<>();
        row.series().points().forEach(point -> measured.put((double) point.runIndex(), scale.toScore(point.logCost())));
        NavigableMap<Double, Double> fitted = new TreeMap<>();
        for (Segment segment : row.segments()) {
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
        getLastItems(row.changes())
                .forEach(change -> markers.add(new Block.Marker(change.runIndex(), describeChange(change))));
        String title = name + ": " + (row.verdict().getId() + " " + formatRatio(row.getRatio())).strip();
        return new Block.Lines(title, Axis.ofLabels("commit", commits), Axis.ofDataRange(scale.unit()), lines, markers);
    }

    private String formatName(SeriesTrend row) {
        return rowNames.formatName(row.series().key(), row.series().metric());
    }

    private String describeChanges(SeriesTrend row) {
        List<String> parts = new ArrayList<>();
        int firstRun = row.series().points().getFirst().runIndex();
        if (firstRun > 0) {
            parts.add("added at " + commits.get(firstRun));
        }
        parts.addAll(keepLatest(row.changes().stream().map(this::describeChange).toList()));
        if (row.verdict() == Verdict.REMOVED) {
            parts.add("absent since "
                    + commits.get(row.series().points().getLast().runIndex() + 1));
        }
        return String.join("; ", parts);
    }

    private String describeChange(Change change) {
        String commit = commits.get(change.runIndex());
        return switch (change) {
            case Change.Step(int index, double ratio) -> {
                boolean environmentChanged = !trend.getHistory()
                        .getRuns()
                        .get(index)
                        .environmentChanges()
                        .isEmpty();
                yield "step of " + formatRatio(ratio) + " at " + commit
                        + (environmentChanged ? " (another machine or JDK)" : "");
            }
            case Change.Outlier outlier -> "outlier of " + formatRatio(outlier.ratio()) + " at " + commit;
            case Change.Drift drift ->
                "drift of " + formatRatio(drift.ratio()) + " from " + commit + " to "
                        + commits.get(drift.lastRunIndex())
                        + String.format(Locale.ROOT, " (%+.2f%% per result)", 100 * (drift.getRatioPerResult() - 1));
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
