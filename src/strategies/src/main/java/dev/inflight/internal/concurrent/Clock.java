package dev.inflight.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Time in nanoseconds from 0, and threads on which user code may run: the library's own, or a user's timer. */
public final class Clock implements Executor {
    public static final Clock SYSTEM = new Clock(null);
    public static final long NEVER = Long.MAX_VALUE;
    /** About 36 years, so that sums of a few durations cannot overflow. */
    public static final long MAX_DURATION_NANOS = Long.MAX_VALUE / 8;
    /** How much of a timer's lateness pacing makes up for. Without it, high rates could not be reached. */
    public static final long MAX_CATCH_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

    private static final int MAX_CLOCK_TICK_SPINS = 30;
    private static final long ORIGIN_NANOS = System.nanoTime();

    private final @Nullable ScheduledExecutorService timer;
    private final LongSupplier time;

    public Clock(@Nullable ScheduledExecutorService timer) {
        this.timer = timer;
        time = timer == null ? Clock::getSystemNanos : findTimeSource(timer);
    }

    public static long toNanos(Duration duration) {
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), MAX_DURATION_NANOS);
    }

    /** Returns {@code initialNanos} doubled {@code count} times, up to {@code maxNanos}. */
    public static long getExponentialNanos(long initialNanos, int count, long maxNanos) {
        return (long) Math.min((double) maxNanos, Math.scalb((double) initialNanos, count));
    }

    public long getNanos() {
        return time.getAsLong();
    }

    /** Schedules a task that runs no user code, or passes it to {@link #execute}. */
    public Future<?> scheduleAt(long dueNanos, Runnable task) {
        return (timer == null ? LibraryThreads.TIMER : timer)
                .schedule(task, dueNanos - getNanos(), TimeUnit.NANOSECONDS);
    }

    /** Schedules a task that may run user code. */
    public Future<?> scheduleUserTask(long delayNanos, Runnable task) {
        return timer == null
                ? LibraryThreads.TIMER.schedule(() -> execute(task), delayNanos, TimeUnit.NANOSECONDS)
                : timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    }

    /** Runs a task on another thread, where it waits for no other task. */
    @Override
    public void execute(Runnable task) {
        (timer == null ? LibraryThreads.HAND_OFF : timer).execute(task);
    }

    private static long getSystemNanos() {
        return System.nanoTime() - ORIGIN_NANOS;
    }

    /** A timer shows its time only in the delays of its tasks. If those are constant while ours moves, it is simulated. */
    private static LongSupplier findTimeSource(ScheduledExecutorService timer) {
        long delayNanos = TimeUnit.SECONDS.toNanos(1);
        long startNanos = System.nanoTime();
        try {
            ScheduledFuture<?> reference = timer.schedule(() -> {}, delayNanos, TimeUnit.NANOSECONDS);
            reference.cancel(false);
            long scheduledNanos = System.nanoTime();
            for (int spin = 0; spin < MAX_CLOCK_TICK_SPINS && System.nanoTime() == scheduledNanos; spin++) {
                Thread.onSpinWait();
            }
            LongSupplier elapsed = () -> delayNanos - reference.getDelay(TimeUnit.NANOSECONDS);
            long elapsedNanos = elapsed.getAsLong();
            if (Math.abs(elapsedNanos) <= System.nanoTime() - startNanos + delayNanos / 2) {
                return elapsedNanos == 0 ? elapsed : Clock::getSystemNanos;
            }
        } catch (RejectedExecutionException _) {
            // It has been shut down, which fails a job when it first needs the timer.
            return Clock::getSystemNanos;
        } catch (UnsupportedOperationException _) {
            // Reported below.
        }
        throw new IllegalArgumentException("timedBy cannot read the time of the timer "
                + timer.getClass().getName() + ": getDelay of a cancelled task must keep following the timer's clock");
    }
}
