package dev.inflight.rank;

import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The one unit in which the rows of a chart are shown, since their own may differ.
 *
 * @param nanos the length of its time unit
 */
record ScoreUnit(String name, double nanos, boolean isThroughput) {
    private static final List<String> TIME_UNITS = List.of("ns", "us", "ms", "s");
    private static final double MIN_READABLE_SCORE = 0.01;
    private static final double MAX_READABLE_SCORE = 1e6;

    /** The first row's unit if every score is readable in it; otherwise the unit with the fewest excess digits. */
    static ScoreUnit chooseUnit(List<Row> rows) {
        Metric first = rows.getFirst().primary();
        ScoreUnit fileUnit = new ScoreUnit(first.unit(), first.getNanosPerOp(1), first.higherIsBetter());
        boolean readable = rows.stream()
                .filter(row -> row.defect() == null)
                .mapToDouble(row -> fileUnit.convertScore(row.primary()))
                .allMatch(score -> score >= MIN_READABLE_SCORE && score < MAX_READABLE_SCORE);
        return readable ? fileUnit : chooseShortest(rows, first.higherIsBetter());
    }

    /** A time per operation, also for throughput rows. */
    static ScoreUnit chooseTimeUnit(List<Row> rows) {
        return chooseShortest(rows, false);
    }

    String describeDirection() {
        return isThroughput ? "higher is better" : "lower is better";
    }

    double convertScore(Metric metric) {
        return isThroughput ? nanos / metric.getNanosPerOp() : metric.getNanosPerOp() / nanos;
    }

    private static ScoreUnit chooseShortest(List<Row> rows, boolean isThroughput) {
        return IntStream.range(0, TIME_UNITS.size())
                .mapToObj(index -> new ScoreUnit(
                        isThroughput ? "ops/" + TIME_UNITS.get(index) : TIME_UNITS.get(index) + "/op",
                        Math.pow(1000, index),
                        isThroughput))
                .min(Comparator.comparingDouble(unit -> unit.getMaxDigitDistance(rows)))
                .orElseThrow();
    }

    /** In decimal digits, from the middle of the range 1 to 1000. */
    private double getMaxDigitDistance(List<Row> rows) {
        return rows.stream()
                .filter(row -> row.defect() == null)
                .mapToDouble(row -> Math.abs(Math.log10(convertScore(row.primary())) - 1.5))
                .max()
                .orElse(0);
    }
}
