package dev.inflight.gate;

import dev.inflight.gate.MetricSpec.Direction;
import dev.inflight.gate.MetricSpec.Kind;
import dev.inflight.page.Numbers;
import dev.inflight.result.Metric;
import java.util.List;
import java.util.stream.Stream;

/**
 * Converts the values of one metric in several results to log cost, on which a ratio is a difference and higher is
 * worse, and converts log cost back to a score in one unit.
 *
 * @param minScore smaller values count as this one, so that zero has a ratio
 * @param twoSided whether the better direction is unknown, so that a change in either counts as worse
 */
public record CostScale(String unit, boolean higherIsBetter, double minScore, boolean twoSided) {
    /** JMH's own allocation is below this many bytes per operation. */
    private static final double MIN_BYTES = 1;

    /**
     * Creates the scale for {@code metrics}, in the unit of the first.
     *
     * @throws IllegalArgumentException if their units are not convertible, or a value is negative
     */
    public static CostScale create(MetricSpec spec, List<Metric> metrics) {
        Metric first = metrics.getFirst();
        for (Metric metric : metrics) {
            if (!metric.unit().equals(first.unit()) && !(metric.hasTimeUnit() && first.hasTimeUnit())) {
                throw new IllegalArgumentException("the metric " + spec.name() + " has the incompatible units '"
                        + first.unit() + "' and '" + metric.unit() + "'");
            }
        }
        String unit = first.unit();
        boolean unspecified = spec.direction() == Direction.UNSPECIFIED;
        // JMH reports an @AuxCounters field in the row's unit, whether it counts successes or failures.
        boolean twoSided = unspecified && spec.kind() == Kind.OTHER && first.hasTimeUnit() && unit.contains("/");
        boolean higherIsBetter = unspecified ? first.higherIsBetter() : spec.direction() == Direction.HIGHER;
        return new CostScale(unit, higherIsBetter, computeMinScore(spec, metrics, unit), twoSided);
    }

    public double toLogCost(Metric metric, double value) {
        double logScore = Math.log(Math.max(minScore, metric.convertValue(value, unit)));
        return higherIsBetter ? -logScore : logScore;
    }

    public double toScore(double logCost) {
        return Math.exp(higherIsBetter ? -logCost : logCost);
    }

    /** Returns an empty string for NaN. */
    public String formatScore(double score) {
        if (Double.isNaN(score)) {
            return "";
        }
        return Numbers.formatFigure(score) + " " + unit
                + (minScore > 0 && score <= minScore * (1 + 1e-9) ? " or less" : "");
    }

    CostScale reverseDirection() {
        return new CostScale(unit, !higherIsBetter, minScore, twoSided);
    }

    /** Where a count is zero in some fork, half of the smallest positive value, and at most 1. */
    private static double computeMinScore(MetricSpec spec, List<Metric> metrics, String unit) {
        if (spec.kind() == Kind.BYTES) {
            return MIN_BYTES;
        }
        if (spec.kind() == Kind.SCORE) {
            return 0;
        }
        List<Double> values = metrics.stream()
                .flatMap(metric -> Stream.concat(metric.forkMeans().stream(), metric.forkBests().stream())
                        .map(value -> metric.convertValue(value, unit)))
                .toList();
        if (values.stream().anyMatch(value -> value < 0)) {
            throw new IllegalArgumentException("--metric " + spec.name() + ": a negative value has no ratio");
        }
        return values.stream().allMatch(value -> value > 0)
                ? 0
                : values.stream()
                        .filter(value -> value > 0)
                        .map(value -> value / 2)
                        .reduce(1.0, Math::min);
    }
}
