package dev.inflight.rank;

import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The one unit in which the rows of a chart are shown, since their own may differ. */
record ScoreUnit(String name) {
    private static final double MIN_READABLE_SCORE = 0.01;
    private static final double MAX_READABLE_SCORE = 1e6;

    /** The first row's unit if every score is readable in it; otherwise the unit with the fewest excess digits. */
    static ScoreUnit chooseUnit(List<Row> rows) {
        ScoreUnit fileUnit = new ScoreUnit(rows.getFirst().primary().unit());
        return fileUnit.convertScores(rows).allMatch(score -> score >= MIN_READABLE_SCORE && score < MAX_READABLE_SCORE)
                ? fileUnit
                : chooseShortest(rows, fileUnit.isThroughput());
    }

    /** Minimises the largest distance, in decimal digits, from the middle of the range 1 to 1000. */
    static ScoreUnit chooseShortest(List<Row> rows, boolean isThroughput) {
        return Stream.of("ns", "us", "ms", "s")
                .map(time -> new ScoreUnit(isThroughput ? "ops/" + time : time + "/op"))
                .min(Comparator.comparingDouble(unit -> unit.convertScores(rows)
                        .map(score -> Math.abs(Math.log10(score) - 1.5))
                        .reduce(0, Math::max)))
                .orElseThrow();
    }

    boolean isThroughput() {
        return name.startsWith("ops/");
    }

    String describeDirection() {
        return isThroughput() ? "higher is better" : "lower is better";
    }

    double convertScore(Metric metric) {
        return metric.convertValue(metric.score(), name);
    }

    private DoubleStream convertScores(List<Row> rows) {
        return rows.stream().filter(row -> row.defect() == null).mapToDouble(row -> convertScore(row.primary()));
    }
}
