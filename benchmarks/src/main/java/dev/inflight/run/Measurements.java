package dev.inflight.run;

import dev.inflight.result.Metric;
import dev.inflight.view.Estimate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.statistics.descriptive.Quantile;
import org.openjdk.jmh.results.RunResult;

/**
 * The forks so far, which of them count, and which row needs another. A fork is discarded for its CPU calibration and
 * never for its score. A row keeps at least as many as it was scheduled for, so only added forks can displace one.
 */
final class Measurements {
    /** A calibration is slow above this multiple of the run's lower quartile. Clock steps alone change it by 10%. */
    private static final double MAX_CALIBRATION_RATIO = 1.2;

    private static final int MIN_KEPT_FORK_COUNT = 3;

    /** A row loses its precedence at this multiple of its scheduled forks, so that it cannot take the whole budget. */
    private static final int MAX_FORK_FACTOR = 5;

    /** @param calibrationNanos the mean of the calibrations before and after the fork */
    record Fork(RunResult result, double score, double calibrationNanos, double seconds) {}

    private final Map<DurationEstimate, List<Fork>> rows = new LinkedHashMap<>();
    private double maxCalibrationNanos;

    /** The results keep the order of {@code scheduledRows}, whichever runs first. */
    Measurements(List<DurationEstimate> scheduledRows) {
        scheduledRows.forEach(row -> rows.put(row, new ArrayList<>()));
    }

    void addFork(DurationEstimate row, Fork fork) {
        rows.computeIfAbsent(row, _ -> new ArrayList<>()).add(fork);
        double[] calibrations = rows.values().stream()
                .flatMap(List::stream)
                .mapToDouble(Fork::calibrationNanos)
                .toArray();
        maxCalibrationNanos = MAX_CALIBRATION_RATIO * Quantile.withDefaults().evaluate(calibrations, 0.25);
    }

    void removeRow(DurationEstimate row) {
        rows.remove(row);
    }

    /** Returns the row's forks, discarded ones included. */
    List<Fork> getForks(DurationEstimate row) {
        return rows.getOrDefault(row, List.of());
    }

    /** Returns the forks whose calibration was not slow or, if those are too few, the forks with the fastest. */
    List<Fork> selectForks(DurationEstimate row) {
        double boundNanos = getForks(row).stream()
                .mapToDouble(Fork::calibrationNanos)
                .sorted()
                .limit(Math.max(MIN_KEPT_FORK_COUNT, row.forkCount()))
                .reduce(maxCalibrationNanos, Math::max);
        return getForks(row).stream()
                .filter(fork -> fork.calibrationNanos() <= boundNanos)
                .toList();
    }

    /** JMH itself joins the selected forks, so that scores, errors and percentiles are those of a plain JMH run. */
    Optional<RunResult> findResult(DurationEstimate row) {
        List<Fork> forks = selectForks(row);
        return forks.stream()
                .findFirst()
                .map(first -> new RunResult(
                        first.result().getParams(),
                        forks.stream()
                                .flatMap(fork -> fork.result().getBenchmarkResults().stream())
                                .toList()));
    }

    /**
     * Returns the row that gains most from a fork of at most {@code maxSeconds}: an unreliable row if there is one, and
     * among equals the widest for the time that it has had.
     */
    Optional<DurationEstimate> findNextRow(double maxSeconds) {
        return rows.keySet().stream()
                .filter(row ->
                        !getForks(row).isEmpty() && getForks(row).getLast().seconds() <= maxSeconds)
                .max(Comparator.comparing(this::isUnreliable)
                        .thenComparingDouble(row -> estimateScore(row).getRelativeMargin()
                                / getForks(row).stream()
                                        .mapToDouble(Fork::seconds)
                                        .sum()));
    }

    /** A slow CPU biases a cost per operation even if its forks agree. The other rows mostly wait for a timer. */
    private boolean isUnreliable(DurationEstimate row) {
        boolean isBiased = row.row().descriptor().isPerOperation()
                && selectForks(row).stream().anyMatch(fork -> fork.calibrationNanos() > maxCalibrationNanos);
        return (isBiased || estimateScore(row).isWide())
                && getForks(row).size() < MAX_FORK_FACTOR * row.getLaunchCount();
    }

    private Estimate estimateScore(DurationEstimate row) {
        List<Double> scores = selectForks(row).stream().map(Fork::score).toList();
        double mean = scores.stream().mapToDouble(score -> score).average().orElseThrow();
        return Estimate.of(new Metric(mean, "", scores));
    }
}
