package dev.inflight.workload;

import java.util.PriorityQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A timer in virtual time, for one thread. Timers that are due together fire in the order they were scheduled. The
 * superclass passes every task to {@code schedule}, and so never starts a thread.
 */
public final class SimulatedClock extends ScheduledThreadPoolExecutor {
    private final PriorityQueue<Timer<?>> timers = new PriorityQueue<>();
    private long nowNanos;
    private long nextSequenceNumber;

    public SimulatedClock() {
        super(0);
    }

    public long getNanos() {
        return nowNanos;
    }

    /** Fires timers until {@code job} is done, and throws if none remains before that. */
    public void runUntilDone(Future<?> job) {
        if (!tryRunUntilDone(job)) {
            throw new IllegalStateException("the job hangs: it is unfinished and no timer is set");
        }
    }

    /** Fires timers until {@code job} is done. Returns false if none remains before that. */
    public boolean tryRunUntilDone(Future<?> job) {
        while (!job.isDone()) {
            if (!fireNext()) {
                return false;
            }
        }
        return true;
    }

    /** Advances to the next timer and fires it. Returns false if there is none. */
    public boolean fireNext() {
        for (Timer<?> timer = timers.poll(); timer != null; timer = timers.poll()) {
            if (!timer.isDone()) {
                nowNanos = timer.deadlineNanos;
                timer.run();
                return true;
            }
        }
        return false;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return schedule(Executors.callable(task), delay, unit);
    }

    @Override
    public <V extends @Nullable Object> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        Timer<V> timer =
                new Timer<>(task, Math.addExact(nowNanos, Math.max(0, unit.toNanos(delay))), nextSequenceNumber++);
        timers.add(timer);
        return timer;
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        throw new UnsupportedOperationException("the simulated clock has no repeating timers");
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
        return scheduleAtFixedRate(task, initialDelay, delay, unit);
    }

    private final class Timer<V extends @Nullable Object> extends FutureTask<V> implements ScheduledFuture<V> {
        private final long deadlineNanos;
        private final long sequenceNumber;

        Timer(Callable<V> task, long deadlineNanos, long sequenceNumber) {
            super(task);
            this.deadlineNanos = deadlineNanos;
            this.sequenceNumber = sequenceNumber;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(deadlineNanos - nowNanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            Timer<?> timer = (Timer<?>) other;
            return deadlineNanos != timer.deadlineNanos
                    ? Long.compare(deadlineNanos, timer.deadlineNanos)
                    : Long.compare(sequenceNumber, timer.sequenceNumber);
        }
    }
}
