package dev.failsafe.internal;

import dev.failsafe.RateLimiter;
import java.time.Duration;
import java.util.function.LongSupplier;

/** Failsafe's rate limiter on a given clock. It is in Failsafe's package because the clock parameter is package-private. */
public final class ClockedRateLimiters {
    private ClockedRateLimiters() {}

    /** Returns a smooth limiter with one permit per {@code interval}. */
    public static RateLimiter<Object> createSmooth(Duration interval, LongSupplier clockNanos) {
        return new RateLimiterImpl<>(
                RateLimiter.smoothBuilder(interval).build().getConfig(), new RateLimiterStats.Stopwatch() {
                    @Override
                    long elapsedNanos() {
                        return clockNanos.getAsLong();
                    }
                });
    }
}
