package dev.inflight.gate;

import dev.inflight.gate.MetricSpec.Kind;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import java.util.List;

/**
 * One metric of one row, in BASE and in NEW.
 *
 * @param mean the change in each fork's mean
 * @param best the change in each fork's best iteration, which outliers do not affect; {@code mean} where unknown
 */
record MetricPair(
        Key key, MetricSpec spec, Metric base, Metric next, CostScale scale, CostChange mean, CostChange best) {
    static MetricPair create(Key key, MetricSpec spec, Metric base, Metric next) {
        CostScale scale = CostScale.create(spec, List.of(base, next));
        if (scale.twoSided() && compareMeans(base, next, scale).logRatio() < 0) {
            scale = scale.reverseDirection();
        }
        CostChange mean = compareMeans(base, next, scale);
        // The parser selects the best iteration by the unit alone, which gives no direction for an arbitrary metric.
        boolean hasBests = base.hasIterations()
                && next.hasIterations()
                && spec.kind() != Kind.OTHER
                && scale.higherIsBetter() == base.higherIsBetter();
        CostChange best =
                hasBests ? CostChange.of(ForkSample.ofBests(base, scale), ForkSample.ofBests(next, scale)) : mean;
        return new MetricPair(key, spec, base, next, scale, mean, best);
    }

    boolean hasVariance() {
        return mean.forkCount() > 1;
    }

    /**
     * The log of the ratio that both the mean and the best iteration reach. Each is taken per fork or over the whole
     * run (JMH's score and its best iteration), whichever is worse.
     */
    double getSustainedLogRatio() {
        double scoreLogRatio = scale.toLogCost(next, next.score()) - scale.toLogCost(base, base.score());
        return Math.min(
                Math.max(mean.logRatio(), scoreLogRatio),
                Math.max(best.logRatio(), getMinLogCost(next) - getMinLogCost(base)));
    }

    private double getMinLogCost(Metric metric) {
        return (best.equals(mean) ? metric.forkMeans() : metric.forkBests())
                .stream()
                        .mapToDouble(value -> scale.toLogCost(metric, value))
                        .min()
                        .orElseThrow();
    }

    private static CostChange compareMeans(Metric base, Metric next, CostScale scale) {
        return CostChange.of(ForkSample.ofMeans(base, scale), ForkSample.ofMeans(next, scale));
    }
}
