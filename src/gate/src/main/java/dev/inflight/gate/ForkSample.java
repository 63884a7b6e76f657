package dev.inflight.gate;

import dev.inflight.result.Metric;
import java.util.List;
import org.apache.commons.statistics.descriptive.Mean;
import org.apache.commons.statistics.descriptive.Variance;

/** The mean and the variance of one log cost per fork. */
public record ForkSample(double mean, double variance, int forkCount) {
    /** Summarises each fork's mean. */
    public static ForkSample ofMeans(Metric metric, CostScale scale) {
        ForkSample sample = summarize(metric, metric.forkMeans(), scale);
        Metric.Spread spread = metric.spread();
        return spread == null
                ? sample
                : new ForkSample(sample.mean, Math.pow(spread.deviation() / metric.score(), 2), spread.forks());
    }

    /** Summarises each fork's best iteration. */
    static ForkSample ofBests(Metric metric, CostScale scale) {
        return summarize(metric, metric.forkBests(), scale);
    }

    private static ForkSample summarize(Metric metric, List<Double> values, CostScale scale) {
        double[] logCosts = values.stream()
                .mapToDouble(value -> scale.toLogCost(metric, value))
                .toArray();
        return new ForkSample(
                Mean.of(logCosts).getAsDouble(), Variance.of(logCosts).getAsDouble(), logCosts.length);
    }
}
