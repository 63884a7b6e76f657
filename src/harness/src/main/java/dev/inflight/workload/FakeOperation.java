package dev.inflight.workload;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.IntToLongFunction;

/** The operation that every contender runs: it returns its input after a delay on the timer. */
public final class FakeOperation implements Operation {
    private static final AtomicIntegerFieldUpdater<Call> TERMINATED =
            AtomicIntegerFieldUpdater.newUpdater(Call.class, "terminated");

    private final ScheduledExecutorService timer;
    private final IntToLongFunction delayNanos;
    private final Probe probe = new Probe();

    public FakeOperation(ScheduledExecutorService timer, IntToLongFunction delayNanos) {
        this.timer = timer;
        this.delayNanos = delayNanos;
    }

    public Probe getProbe() {
        return probe;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A cancelled call's timer entry fires and does nothing.
    public CompletableFuture<Integer> apply(Integer input) {
        probe.recordStart();
        Call call = new Call(input);
        timer.schedule(call, delayNanos.applyAsLong(input), TimeUnit.NANOSECONDS);
        return call;
    }

    /**
     * Decrements the probe before it completes, or the next call in its slot would count as exceeding the limit. If the
     * timer races with a cancellation, only the thread that sets {@code terminated} completes it.
     */
    private final class Call extends CompletableFuture<Integer> implements Runnable {
        private final Integer input;

        @SuppressWarnings("UnusedVariable") // Read through TERMINATED.
        volatile int terminated;

        Call(Integer input) {
            this.input = input;
        }

        @Override
        public void run() {
            if (tryTerminate()) {
                complete(input);
            }
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return tryTerminate() ? super.cancel(mayInterruptIfRunning) : isCancelled();
        }

        private boolean tryTerminate() {
            boolean acquired = TERMINATED.compareAndSet(this, 0, 1);
            if (acquired) {
                probe.recordEnd();
            }
            return acquired;
        }
    }
}
