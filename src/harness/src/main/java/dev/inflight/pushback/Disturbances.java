package dev.inflight.pushback;

import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/**
 * What a server does regardless of its load. Times are nanoseconds since the job began.
 *
 * @param randomThrottleRatio the fraction of calls that are throttled at random
 * @param latencyFactor the factor on the latency of a call that starts at a given time
 * @param outageRemainingNanos how long the outage at a given time still lasts, or 0; it throttles every call
 * @param usedQuotaRatio the fraction of the quota that an earlier process has used
 */
public record Disturbances(
        double randomThrottleRatio,
        LongToDoubleFunction latencyFactor,
        LongUnaryOperator outageRemainingNanos,
        double usedQuotaRatio) {
    public static final Disturbances NONE = new Disturbances(0, _ -> 1, _ -> 0, 0);

    public Disturbances withRandomThrottling(double ratio) {
        return new Disturbances(ratio, latencyFactor, outageRemainingNanos, usedQuotaRatio);
    }

    public Disturbances withLatencyFactor(LongToDoubleFunction factor) {
        return new Disturbances(randomThrottleRatio, factor, outageRemainingNanos, usedQuotaRatio);
    }

    public Disturbances withOutage(long startNanos, long durationNanos) {
        LongUnaryOperator remaining =
                nowNanos -> nowNanos < startNanos ? 0 : Math.max(0, startNanos + durationNanos - nowNanos);
        return new Disturbances(randomThrottleRatio, latencyFactor, remaining, usedQuotaRatio);
    }

    public Disturbances withUsedQuota(double ratio) {
        return new Disturbances(randomThrottleRatio, latencyFactor, outageRemainingNanos, ratio);
    }
}
