package dev.inflight.workload;

import java.time.Duration;
import java.util.stream.IntStream;

/** A distribution of delays, given by its quantiles. */
@FunctionalInterface
public interface Latency {
    /** The delay at {@code quantile}, which is at least 0 and less than 1. */
    double getMillisAt(double quantile);

    default double getMeanMillis() {
        int stepCount = 100_000;
        return IntStream.range(0, stepCount)
                        .mapToDouble(step -> getMillisAt((step + 0.5) / stepCount))
                        .sum()
                / stepCount;
    }

    /** The larger of 3 times the median and the 90th percentile, which fits the cap of 10% extra calls. */
    default Duration getHedgeAge() {
        return Duration.ofNanos(Math.max(1, Durations.toNanos(Math.max(3 * getMillisAt(0.5), getMillisAt(0.9)))));
    }
}
