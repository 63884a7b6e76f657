package dev.inflight.pushback;

import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/**
 * What a server does regardless of the client's load. Times are nanoseconds since the job began.
 *
 * @param randomThrottleRatio the fraction of calls that are throttled at random
 * @param latencyFactor the factor on the latency of a call that starts at a given time
 * @param outageRemainingNanos how long the outage at a given time still lasts, or 0; it throttles every call
 * @param usedQuotaRatio the fraction of the quota that an earlier process has used
 * @param gcRemainingNanos how long the GC pause at a given time still lasts, or 0; it delays every response
 * @param competitorGapNanos the mean time between the calls of a competing client, or 0
 */
public record Disturbances(
        double randomThrottleRatio,
        LongToDoubleFunction latencyFactor,
        LongUnaryOperator outageRemainingNanos,
        double usedQuotaRatio,
        LongUnaryOperator gcRemainingNanos,
        double competitorGapNanos,
        Backends backends) {
    public static final Disturbances NONE = new Disturbances(0, _ -> 1, _ -> 0, 0, _ -> 0, 0, new Backends(1, 1, 0));

    /** Backends share the capacity and get calls in turn. The first is slower by a factor, and fails a ratio of its calls. */
    public record Backends(int count, double slowFactor, double failureRatio) {}
}
