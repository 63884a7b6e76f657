package dev.inflight.latency;

import dev.inflight.latency.HistogramLatency.Step;
import dev.inflight.page.Numbers;
import dev.inflight.workload.Durations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** One HdrHistogram percentile table, plain or as CSV: value, percentile and cumulative count, and an optional footer. */
final class HistogramTable {
    static final String TRUNCATED = "the percentile table is truncated before percentile 1.0";

    private static final Pattern SEPARATORS = Pattern.compile("[\\h,;\"]+");
    private static final Pattern FOOTER_ENTRY =
            Pattern.compile("(Mean|Max|Total count)\\h*=\\h*(\\d+(?:\\.\\d+)?)(?=,\\h|\\h*\\])");
    /** The relative width of a coarse bucket. A row has its upper bound, and the footer may use another point in it. */
    private static final double MAX_BUCKET_WIDTH = 0.07;

    private record Row(double millis, double quantile, long count) {}

    private final Durations.Unit unit;
    private final List<Row> rows = new ArrayList<>();
    private final Map<String, Double> footer = new HashMap<>();

    HistogramTable(Durations.Unit unit) {
        this.unit = unit;
    }

    /** Takes each line after the header. */
    void parseLine(String line) {
        List<String> cells =
                SEPARATORS.splitAsStream(line).filter(cell -> !cell.isEmpty()).toList();
        if (cells.size() >= 3
                && cells.size() <= 4
                && cells.get(1).matches("[01](\\.\\d+)?")
                && cells.get(2).matches("\\d{1,15}")) {
            addRow(new Row(
                    Durations.parseMillis(cells.get(0), unit),
                    Double.parseDouble(cells.get(1)),
                    Long.parseLong(cells.get(2))));
        } else if (isComplete()) {
            FOOTER_ENTRY
                    .matcher(line)
                    .results()
                    .forEach(entry -> footer.put(entry.group(1), Double.parseDouble(entry.group(2))));
        } else if (!cells.isEmpty() && !cells.getFirst().startsWith("#")) {
            throw new IllegalArgumentException("expected a value, a percentile and a count, with decimal points");
        }
    }

    LatencyProfile buildProfile(String format, List<String> notes) {
        if (!isComplete()) {
            throw new IllegalArgumentException(TRUNCATED);
        }
        Row last = rows.getLast();
        if (last.count == 0) {
            throw new IllegalArgumentException("contains no durations");
        }
        List<Step> steps = createSteps(last.count);
        double rounding = 0.001 * unit.getMillis();
        double minMean = new HistogramLatency(steps, 0).getMeanMillis();
        double maxMean = new HistogramLatency(steps, 1).getMeanMillis();
        checkFooter("Total count", "count", 1, (double) last.count, (double) last.count, 0);
        checkFooter("Max", "maximum", unit.getMillis(), last.millis, last.millis, rounding);
        checkFooter("Mean", "mean", unit.getMillis(), minMean, maxMean, rounding);
        Double mean = footer.get("Mean");
        double gapMeanFraction =
                mean == null || maxMean == minMean ? 0.5 : (mean * unit.getMillis() - minMean) / (maxMean - minMean);
        HistogramLatency latency = new HistogramLatency(steps, Math.clamp(gapMeanFraction, 0.001, 1));
        LatencyProfile profile = new LatencyProfile(latency, last.count, unit, format, Map.of(), notes, null);
        return mean == null && maxMean > 1.2 * minMean
                ? profile.withNote(
                        "The table has no footer, and its rows allow any mean from " + Numbers.formatFigure(minMean)
                                + " to " + Numbers.formatFigure(maxMean) + " ms. The midpoint was used.")
                : profile;
    }

    private void addRow(Row row) {
        Row previous = rows.isEmpty() ? row : rows.getLast();
        if (row.millis < previous.millis || row.count < previous.count || row.quantile < previous.quantile) {
            throw new IllegalArgumentException("percentiles cannot decrease, but this row is below the previous one");
        }
        rows.add(row);
    }

    private boolean isComplete() {
        return !rows.isEmpty() && rows.getLast().quantile >= 1;
    }

    /** A row's value applies from the rank of its percentile to the rank of its count. */
    private List<Step> createSteps(long callCount) {
        List<Step> steps = new ArrayList<>();
        for (Row row : rows) {
            Step previous = steps.isEmpty() ? new Step(0, 0, 0) : steps.getLast();
            if (row.count > previous.to()) {
                long percentileRank = Math.min(row.count, (long) Math.ceil(row.quantile * callCount));
                steps.add(new Step(Math.max(previous.to(), percentileRank - 1), row.count, row.millis));
            } else if (!steps.isEmpty()) {
                steps.set(steps.size() - 1, new Step(previous.from(), previous.to(), row.millis));
            }
        }
        return steps;
    }

    private void checkFooter(String key, String name, double scale, double min, double max, double rounding) {
        Double value = footer.get(key);
        double tolerance = rounding == 0 ? 0 : rounding + MAX_BUCKET_WIDTH * min;
        if (value != null && (value * scale < min - tolerance || value * scale > max + tolerance)) {
            throw new IllegalArgumentException("the footer's " + name + " is " + Numbers.formatFigure(value)
                    + ", but the rows give " + Numbers.formatFigure(min / scale)
                    + (max > min ? " to " + Numbers.formatFigure(max / scale) : "") + "; export the table again");
        }
    }
}
