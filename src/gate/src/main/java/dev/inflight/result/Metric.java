package dev.inflight.result;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.statistics.descriptive.StandardDeviation;
import org.jspecify.annotations.Nullable;

/**
 * One measured quantity of a row.
 *
 * @param forkMeans the samples: iterations of one fork share its compiled code, so they are not independent
 * @param forkBests each fork's best iteration; empty if the file has no raw data, and the score is then the one sample
 * @param spread what such a file still records about its forks
 */
public record Metric(
        double score,
        String unit,
        List<Double> forkMeans,
        List<Double> forkBests,
        @Nullable Spread spread) {
    /** The fork count, and an upper bound on the standard deviation of the forks' means. */
    public record Spread(int forks, double deviation) {}

    private static final Map<String, Double> NANOS_BY_UNIT =
            Map.of("ns", 1.0, "us", 1e3, "µs", 1e3, "ms", 1e6, "s", 1e9, "min", 60e9, "hr", 3600e9, "day", 86_400e9);

    /** One iteration in each fork. */
    public Metric(double score, String unit, List<Double> forks) {
        this(score, unit, forks, forks, null);
    }

    public boolean hasIterations() {
        return !forkBests.isEmpty();
    }

    /** Whether every sample can be turned into a cost and a ratio. */
    public boolean isPositive() {
        return score > 0
                && forkMeans.stream().allMatch(mean -> mean > 0)
                && forkBests.stream().allMatch(best -> best > 0);
    }

    public boolean higherIsBetter() {
        return higherIsBetter(unit);
    }

    static boolean higherIsBetter(String unit) {
        return unit.startsWith("ops/");
    }

    /** A {@code value} in this metric's unit, a time or a throughput, as nanoseconds per operation. */
    public double getNanosPerOp(double value) {
        double nanos = findUnitNanos(unit).orElseThrow();
        return higherIsBetter() ? nanos / value : nanos * value;
    }

    public double getNanosPerOp() {
        return getNanosPerOp(score);
    }

    /** Half the width of the score's 95% interval over forks; NaN with one fork. */
    public double getMargin() {
        int forks = spread == null ? forkMeans.size() : spread.forks();
        if (forks < 2) {
            return Double.NaN;
        }
        double[] means = forkMeans.stream().mapToDouble(mean -> mean).toArray();
        double deviation = spread == null ? StandardDeviation.of(means).getAsDouble() : spread.deviation();
        return TQuantileCache.getCritical95(forks - 1) * deviation / Math.sqrt(forks);
    }

    /** Whether the unit is a time or a throughput. */
    public boolean hasTimeUnit() {
        return findUnitNanos(unit).isPresent();
    }

    /** Converts {@code value} from this metric's unit. Unless they are equal, each is a time or a throughput. */
    public double convertValue(double value, String targetUnit) {
        if (targetUnit.equals(unit)) {
            return value;
        }
        double targetNanos = findUnitNanos(targetUnit).orElseThrow();
        return higherIsBetter(targetUnit) ? targetNanos / getNanosPerOp(value) : getNanosPerOp(value) / targetNanos;
    }

    private static Optional<Double> findUnitNanos(String unit) {
        String time = higherIsBetter(unit) ? unit.substring("ops/".length()) : unit.replace("/op", "");
        return Optional.ofNullable(NANOS_BY_UNIT.get(time));
    }
}
