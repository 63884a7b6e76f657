package dev.inflight.workload;

import java.util.List;
import org.apache.commons.statistics.distribution.ExponentialDistribution;
import org.apache.commons.statistics.distribution.LogNormalDistribution;
import org.apache.commons.statistics.distribution.ParetoDistribution;

/** The built-in delays. A constant added here appears in the benchmarks, the tests and the report. */
@SuppressWarnings("ImmutableEnumChecker") // The quantile functions hold no state.
public enum Distribution implements Identified {
    CONSTANT(quantile -> 5),
    UNIFORM(quantile -> 1 + Math.floor(9 * quantile)),
    EXPONENTIAL(ExponentialDistribution.of(5)::inverseCumulativeProbability),
    LOGNORMAL(LogNormalDistribution.of(Math.log(3), 1)::inverseCumulativeProbability),
    PARETO(capAt(100, ParetoDistribution.of(2, 1.5)::inverseCumulativeProbability)),
    STALLS(quantile -> quantile < 0.99 ? 4 : 500);

    private final Latency latency;

    Distribution(Latency latency) {
        this.latency = latency;
    }

    public Latency getLatency() {
        return latency;
    }

    public static List<String> getIds() {
        return Ids.listAll(Distribution.class);
    }

    private static Latency capAt(double millis, Latency latency) {
        return quantile -> Math.min(millis, latency.getMillisAt(quantile));
    }
}
