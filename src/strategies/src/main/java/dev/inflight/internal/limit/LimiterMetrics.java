package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A limiter's counters. The limiter's lock guards the waiting time, and any thread may update the rest. */
final class LimiterMetrics {
    private static final double NANOS_PER_SECOND = 1e9;
    private static final int WAITER_COUNT_TOLERANCE_DIVISOR = 50;

    final AtomicLong attemptCount = new AtomicLong();
    final AtomicLong retryCount = new AtomicLong();
    final AtomicLong malformedHeaderCount = new AtomicLong();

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

    Duration getWaitTime(Clock clock) {
        accumulateWaitTime(clock.getNanos());
        return Duration.ofSeconds((long) (waitNanos / NANOS_PER_SECOND), (long) (waitNanos % NANOS_PER_SECOND));
    }

    private void accumulateWaitTime(long nowNanos) {
        waitNanos += (double) recordedWaiterCount * (nowNanos - lastChangeNanos);
        lastChangeNanos = nowNanos;
    }
}
