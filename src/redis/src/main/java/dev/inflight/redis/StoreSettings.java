package dev.inflight.redis;

import java.util.concurrent.TimeUnit;

/**
 * The options of a store.
 *
 * @param fallbackProcessCount the divisor of the limit while Redis is unreachable, or 0 for no fallback
 */
record StoreSettings(long leaseNanos, long timeoutNanos, int fallbackProcessCount) {
    boolean hasFallback() {
        return fallbackProcessCount > 0;
    }

    /** Returns how often a provider that holds or awaits permits reports. The script's REPORT_TIMEOUT relies on it. */
    long getRenewalIntervalNanos() {
        return Math.min(leaseNanos / 5, TimeUnit.SECONDS.toNanos(1));
    }

    /** Returns how long a command may take, which leaves time to repeat it on a new connection within the lease. */
    long getCommandTimeoutNanos() {
        return Math.min(leaseNanos / 3, TimeUnit.SECONDS.toNanos(2));
    }
}
