package dev.inflight.internal.limit;

import dev.inflight.LimitStats;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.ProviderStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** A limiter's counters. The limiter's lock guards all but those of the starts. */
final class LimiterMetrics {
    private static final double NANOS_PER_SECOND = 1e9;
    private static final int WAITER_COUNT_TOLERANCE_DIVISOR = 50;

    private final AtomicLong attemptCount = new AtomicLong();
    private final AtomicLong retryCount = new AtomicLong();
    private long throttleCount;
    private long malformedHeaderCount;

    // The integral of the number of waiters over time, which would overflow a long.
    private double waitNanos;
    private long lastChangeNanos;
    private int recordedWaiterCount;

    /** A long queue is recorded only when it has changed by a share, since reading the clock costs as much as queueing. */
    void onWaiterCountChanged(int waiterCount, Clock clock) {
        if (Math.abs(waiterCount - recordedWaiterCount) > recordedWaiterCount / WAITER_COUNT_TOLERANCE_DIVISOR) {
            accumulateWaitTime(clock.getNanos());
            recordedWaiterCount = waiterCount;
        }
    }

    void onStart(boolean retry) {
        attemptCount.incrementAndGet();
        if (retry) {
            retryCount.incrementAndGet();
        }
    }

    void onEnd(AttemptResult result) {
        throttleCount += result.attemptClass().isThrottled() ? 1 : 0;
        malformedHeaderCount += result.scope() == null ? 0 : result.scope().getMalformedHeaderCount();
    }

    long getAttemptCount() {
        return attemptCount.get();
    }

    LimitStats createStats(ProviderStatus status, int waiterCount, LimitConfig config, Clock clock) {
        accumulateWaitTime(clock.getNanos());
        return new LimitStats(
                status.inFlight(),
                waiterCount,
                attemptCount.get(),
                retryCount.get(),
                throttleCount,
                malformedHeaderCount,
                Duration.ofSeconds((long) (waitNanos / NANOS_PER_SECOND), (long) (waitNanos % NANOS_PER_SECOND)),
                status.concurrencyLimit(),
                config.rates().stream()
                        .filter(rate -> !rate.weighted())
                        .mapToDouble(rate -> rate.amount() * NANOS_PER_SECOND / rate.periodNanos())
                        .reduce(status.learnedRatePerSecond(), Math::min),
                status.pauseNanos() == 0
                        ? Optional.empty()
                        : Optional.of(Instant.now().plusNanos(status.pauseNanos())));
    }

    private void accumulateWaitTime(long nowNanos) {
        waitNanos += (double) recordedWaiterCount * (nowNanos - lastChangeNanos);
        lastChangeNanos = nowNanos;
    }
}
