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
import tools.jackson.databind.node.ObjectNode;

/** Renders a trend as blocks, as JSON or as a page. */
public final class TrendView extends VerdictView {
    private static final List<String> HEADER =
            List.of("benchmark", "verdict", "cost ratio", "before", "latest", "changes");

    /** A long history can have hundreds of changes or warnings. The latest are shown, and the JSON has all. */
    private static final int MAX_LIST_SIZE = 8;

    private static final Pattern COMMIT_HASH = Pattern.compile("([0-9a-f]{10})[0-9a-f]{30,}");

    private final Trend trend;
    private final List<String> commits = new ArrayList<>();
    private final List<Block.Marker> environmentMarkers = new ArrayList<>();

    public TrendView(Trend trend) {
        super(HEADER, trend.rows().stream().map(row -> row.getSeries().key()).toList());
        this.trend = trend;
        for (History.Run run : trend.history().getRuns()) {
            commits.add(COMMIT_HASH.matcher(run.commit()).replaceAll("$1"));
            if (!run.environmentChanges().isEmpty()) {
                String label = "At " + commits.getLast() + ", " + String.join(", and ", run.environmentChanges());
                environmentMarkers.add(new Block.Marker(commits.size() - 1, label));
            }
        }
    }

    @Override
    public String toJson() {
        ObjectNode report = Json.createObject()
                .put("exitCode", trend.getExitCode())
                .put("thresholdPercent", trend.threshold().percent())
                .put("window", trend.window())
                .putPOJO("warnings", trend.history().getWarnings())
                .putPOJO("results", trend.history().getRuns());
        putSeries(report.putObject("geometricMean"), trend.geometricMean());
        for (SeriesTrend row : trend.rows()) {
            putSeries(addJsonRow(report, row.getSeries().key(), row.getSeries().metric()), row);
        }
        return Json.render(report);
    }

    private void putSeries(ObjectNode json, SeriesTrend row) {
        CostScale scale = row.getSeries().scale();
        json.put("verdict", row.verdict().getId())
                .put("ratio", toJsonNumber(row.getRatio()))
                .put("firstScore", scale.toScore(row.fit().getLogCost(0)))
                .put("baseScore", toJsonNumber(scale.toScore(row.baseLogCost())))
                .put("latestScore", scale.toScore(row.getLatestLogCost()))
                .put("unit", scale.unit())
                .put("bimodal", row.getSeries().getModeRatio() > 1);
        List.of(Change.Kind.values()).forEach(kind -> json.putArray(kind.jsonField));
        List<History.Run> runs = trend.history().getRuns();
        for (Change change : row.fit().changes()) {
            String lastCommit = runs.get(change.lastRun()).commit();
            boolean isDrift = change.kind() == Change.Kind.DRIFT;
            json.withArrayProperty(change.kind().jsonField)
                    .addObject()
                    .put("fromIndex", change.firstRun())
                    .put("fromCommit", runs.get(change.firstRun()).commit())
                    .put(isDrift ? "toIndex" : "index", change.lastRun())
                    .put(isDrift ? "toCommit" : "commit", lastCommit)
                    .put("ratio", change.ratio())
                    .put("ratioPerResult", isDrift ? change.getRatioPerResult() : null);
        }
    }

    public String toHtml() {
        List<Block> blocks = toBlocks(Integer.MAX_VALUE);
        blocks.add(new Block.Heading(2, "The suite"));
        blocks.add(createChart("Geometric mean", trend.geometricMean()));
        blocks.add(new Block.Heading(2, "Each row, worst first"));
        trend.rows().forEach(row -> blocks.add(createChart(formatName(row), row)));
        return Html.render("JMH trend", blocks);
    }

    @Override
    protected List<Block> createDocument(List<Block> table) {
        List<Block> blocks = new ArrayList<>(List.of(createSummary()));
        SeriesTrend mean = trend.geometricMean();
        String ratio =
                formatFactor(Math.exp(mean.getLatestLogCost() - mean.fit().getLogCost(0)));
        blocks.add(new Block.Paragraph(Numbers.formatCount(commits.size(), "result") + ", from " + commits.getFirst()
                + " to " + commits.getLast() + ". The geometric mean of the costs is " + ratio + " its first level"
                + (mean.fit().changes().isEmpty() ? "" : ": " + describeChanges(mean)) + "."));
        keepLatest(environmentMarkers.stream().map(Block.Marker::label).toList())
                .forEach(change -> blocks.add(new Block.Paragraph(change + ".")));
        keepLatest(trend.history().getWarnings())
                .forEach(warning -> blocks.add(new Block.Paragraph("Warning: " + warning)));
        blocks.addAll(table);
        String window = Numbers.formatCount(trend.window(), "result");
        blocks.add(
                new Block.Paragraph(
                        "A verdict is on a step in the last " + window + ", or on a drift that continues."
                                + " Older changes do not fail, nor do those below "
                                + Numbers.formatPlain(trend.threshold().percent())
                                + "%. A cost ratio above 1× is worse. --allow-missing accepts rows that were removed on purpose."));
        return blocks;
    }

    private Block createSummary() {
        String counts = Verdict.formatCounts(
                        trend.rows().stream().map(SeriesTrend::verdict).toList()) + ".";
        if (trend.getExitCode() == Comparison.FAILED) {
            String causes = (trend.history().isLatestComplete() ? "" : "the latest result is incomplete; ")
                    + (trend.geometricMean().isFailing() ? "the geometric mean regressed; " : "");
            return new Block.Callout(Block.Tone.BAD, "Failed: " + causes + counts);
        }
        return trend.rows().stream().anyMatch(row -> row.verdict() == Verdict.UNCLEAR && row.getRatio() > 1)
                ? new Block.Callout(Block.Tone.DOUBTFUL, "No regression is proven, but a row may be slower: " + counts)
                : new Block.Callout(Block.Tone.GOOD, "Passed: " + counts);
    }

    @Override
    protected List<TableRow> createRows() {
        return trend.rows().stream().map(this::createRow).toList();
    }

    private TableRow createRow(SeriesTrend row) {
        CostScale scale = row.getSeries().scale();
        List<String> cells = List.of(
                formatName(row),
                row.verdict().getId(),
                formatFactor(row.getRatio()),
                scale.formatScore(scale.toScore(row.baseLogCost())),
                scale.formatScore(scale.toScore(row.getLatestLogCost())),
                describeChanges(row));
        boolean isStable = row.fit().changes().isEmpty() && row.getSeries().getModeRatio() == 1;
        boolean isOld = row.getSeries().getLastRun() < commits.size() - 1 - trend.window();
        boolean collapsed = row.verdict() == Verdict.UNCHANGED ? isStable : row.verdict() == Verdict.REMOVED && isOld;
        int exitCode = row.isFailing() ? Comparison.FAILED : Comparison.PASSED;
        return new TableRow(cells, row.verdict(), exitCode, collapsed, formatName(row));
    }

    private Block createChart(String name, SeriesTrend row) {
        CostScale scale = row.getSeries().scale();
        NavigableMap<Double, Double> measured = new TreeMap<>();
        NavigableMap<Double, Double> fitted = new TreeMap<>();
        for (Series.Point point : row.getSeries().points()) {
            measured.put((double) point.runIndex(), scale.toScore(point.logCost() - point.modeOffset()));
            fitted.put((double) point.runIndex(), scale.toScore(row.fit().getLogCost(point.runIndex())));
        }
        Map<String, NavigableMap<Double, Double>> lines = new LinkedHashMap<>();
        lines.put("measured", measured);
        lines.put("fitted level", fitted);
        List<Block.Marker> markers = new ArrayList<>(getLastItems(environmentMarkers));
        for (Change change : getLastItems(row.fit().changes())) {
            int run = change.kind() == Change.Kind.STEP ? change.lastRun() : change.firstRun();
            markers.add(new Block.Marker(run, describeChange(change)));
        }
        String title = name + ": " + (row.verdict().getId() + " " + formatFactor(row.getRatio())).strip();
        String direction = scale.twoSided() ? "" : scale.higherIsBetter() ? "; higher is better" : "; lower is better";
        Axis scores = new Axis(scale.unit() + direction, Axis.Scale.DATA_RANGE);
        return new Block.Lines(title, Axis.ofLabels("commit", commits), scores, lines, markers, name);
    }

    private String formatName(SeriesTrend row) {
        return formatName(row.getSeries().key(), row.getSeries().metric());
    }

    private String describeChanges(SeriesTrend row) {
        List<String> parts = new ArrayList<>();
        int firstRun = row.getSeries().points().getFirst().runIndex();
        if (firstRun > 0 && !row.getSeries().key().equals(SuiteIndex.KEY)) {
            parts.add("added at " + commits.get(firstRun));
        }
        if (row.getSeries().getModeRatio() > 1) {
            parts.add("bimodal, with levels " + formatFactor(row.getSeries().getModeRatio()) + " apart");
        }
        parts.addAll(keepLatest(
                row.fit().changes().stream().map(this::describeChange).toList()));
        if (row.verdict() == Verdict.REMOVED || row.verdict() == Verdict.MISSING) {
            parts.add("absent since " + commits.get(row.getSeries().getLastRun() + 1));
        }
        return String.join("; ", parts);
    }

    private String describeChange(Change change) {
        boolean isRange = change.firstRun() < change.lastRun();
        String range = commits.get(change.firstRun()) + (isRange ? " to " + commits.get(change.lastRun()) : "");
        String ratio = formatFactor(change.ratio());
        return switch (change.kind()) {
            case STEP -> {
                boolean environmentChanged =
                        environmentMarkers.stream().anyMatch(marker -> change.containsRun((int) marker.x()));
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
