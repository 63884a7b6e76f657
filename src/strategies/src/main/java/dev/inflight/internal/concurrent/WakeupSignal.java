package dev.inflight.internal.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time wait for a condition on volatile state. Whoever changes that state then calls {@link #signal},
 * which costs one read unless the waiter has parked. Parking costs microseconds, so the waiter polls first if its previous
 * wait was short.
 */
public final class WakeupSignal {
    private static final long MAX_POLLING_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private final long pollIntervalNanos;
    /** A future, because a ForkJoinPool then compensates for a worker that waits. */
    private volatile @Nullable CompletableFuture<Boolean> wakeup;

    private boolean lastWaitWasShort = true;

    /** A longer interval lets work accumulate, and takes fewer cache lines from the signalling thread. */
    public WakeupSignal(long pollIntervalNanos) {
        this.pollIntervalNanos = pollIntervalNanos;
    }

    public boolean hasWaiter() {
        return wakeup != null;
    }

    public void signal() {
        CompletableFuture<Boolean> pending = wakeup;
        if (pending != null && !pending.isDone()) {
            pending.complete(true);
        }
    }

    public void awaitCondition(BooleanSupplier condition) throws InterruptedException {
        long startNanos = System.nanoTime();
        if (!lastWaitWasShort || !pollUntil(condition, startNanos)) {
            parkUntil(condition);
        }
        // Also after polling: on a busy machine, one yield can take a whole time slice.
        lastWaitWasShort = System.nanoTime() - startNanos < MAX_POLLING_NANOS;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The awaited thread may need this core or carrier.
    private boolean pollUntil(BooleanSupplier condition, long startNanos) {
        long nowNanos = startNanos;
        while (!condition.getAsBoolean()) {
            if (nowNanos - startNanos > MAX_POLLING_NANOS) {
                return false;
            }
            long lastPollNanos = nowNanos;
            do {
                Thread.yield();
                nowNanos = System.nanoTime();
            } while (nowNanos - lastPollNanos < pollIntervalNanos);
        }
        return true;
    }

    private void parkUntil(BooleanSupplier condition) throws InterruptedException {
        try {
            while (true) {
                CompletableFuture<Boolean> pending = new CompletableFuture<>();
                wakeup = pending;
                if (condition.getAsBoolean()) {
                    return;
                }
                pending.get();
            }
        } catch (ExecutionException e) {
            throw new AssertionError(e);
        } finally {
            wakeup = null;
        }
    }
}
