package dev.inflight.internal.concurrent;

import java.util.concurrent.Future;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** One timer task for many deadlines. It may expire early, and its user then schedules it again. Its user guards it. */
public final class CoalescingTimer {
    private final LongFunction<Future<?>> scheduleAt;
    private long dueNanos = Clock.NEVER;
    private @Nullable Future<?> task;

    public CoalescingTimer(LongFunction<Future<?>> scheduleAt) {
        this.scheduleAt = scheduleAt;
    }

    public void scheduleNoLaterThan(long nanos) {
        if (nanos < dueNanos) {
            cancel();
            task = scheduleAt.apply(nanos);
            dueNanos = nanos;
        }
    }

    /** Must also be called after an expiry. */
    public void cancel() {
        if (task != null) {
            task.cancel(false);
            task = null;
            dueNanos = Clock.NEVER;
        }
    }
}
