package dev.inflight.pushback;

import java.util.Optional;

/**
 * How a server reacts to load.
 *
 * @param retryAfterNanos a throttle asks for the wait until the call would fit, rounded up to a multiple of this, as a
 *     header in whole seconds does; with 0 it names no time
 * @param errorRatio the share of calls that fail for reasons that have nothing to do with load
 */
public record ServerConfig(
        Capacity capacity, Optional<Quota> quota, long retryAfterNanos, double errorRatio, Disturbances disturbances) {
    public static ServerConfig of(Capacity capacity) {
        return new ServerConfig(capacity, Optional.empty(), 0, 0, Disturbances.NONE);
    }

    public static ServerConfig of(Quota quota) {
        return new ServerConfig(Capacity.UNLIMITED, Optional.of(quota), 0, 0, Disturbances.NONE);
    }

    public ServerConfig withRetryAfter(long nanos) {
        return new ServerConfig(capacity, quota, nanos, errorRatio, disturbances);
    }

    public ServerConfig withErrors(double share) {
        return new ServerConfig(capacity, quota, retryAfterNanos, share, disturbances);
    }

    public ServerConfig withDisturbances(Disturbances added) {
        return new ServerConfig(capacity, quota, retryAfterNanos, errorRatio, added);
    }

    Quota.State createQuotaState() {
        return quota.map(limit -> limit.open(disturbances.usedQuotaRatio())).orElse((weight, now) -> 0);
    }
}
