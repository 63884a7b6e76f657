package dev.inflight.result;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.statistics.distribution.TDistribution;

/** Student's t quantiles, cached because each takes a root search and most rows have equal degrees of freedom. */
public final class TQuantileCache {
    private static final Map<List<Double>, Double> QUANTILES = new ConcurrentHashMap<>();

    private TQuantileCache() {}

    /** The factor on a standard error for a two-sided 95% interval. */
    public static double getCritical95(double degreesOfFreedom) {
        return getQuantile(degreesOfFreedom, 0.025);
    }

    /** The value that is exceeded with {@code tailProbability}. */
    public static double getQuantile(double degreesOfFreedom, double tailProbability) {
        return QUANTILES.computeIfAbsent(
                List.of(degreesOfFreedom, tailProbability),
                _ -> TDistribution.of(degreesOfFreedom).inverseSurvivalProbability(tailProbability));
    }
}
