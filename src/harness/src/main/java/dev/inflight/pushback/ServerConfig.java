package dev.inflight.pushback;

import java.util.Optional;

/**
 * How a server reacts to load.
 *
 * @param retryAfterNanos a throttle asks for the wait until the call would fit, rounded up to a multiple of this, as a
 *     header in whole seconds does; with 0 it names no time
 * @param banNanos a call over the quota bans the client for this long, and so does each call during the ban
 */
public record ServerConfig(
        Capacity capacity, Optional<Quota> quota, long retryAfterNanos, long banNanos, Disturbances disturbances) {
    public static ServerConfig of(Capacity capacity) {
        return new ServerConfig(capacity, Optional.empty(), 0, 0, Disturbances.NONE);
    }

    public static ServerConfig of(Quota quota) {
        return new ServerConfig(Capacity.UNLIMITED, Optional.of(quota), 0, 0, Disturbances.NONE);
    }

    public ServerConfig withRetryAfter(long nanos) {
        return new ServerConfig(capacity, quota, nanos, banNanos, disturbances);
    }

    Quota.State createQuotaState() {
        return quota.map(limit -> limit.open(disturbances.usedQuotaRatio())).orElse((weight, now) -> 0);
    }
}
