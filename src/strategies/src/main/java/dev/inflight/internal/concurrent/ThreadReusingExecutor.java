package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Runs tasks on threads that take the next task when theirs returns, and leave when there is none. Starting or waking a
 * thread for each task would cost several times as much as a short task.
 *
 * <p>No task waits for another to return: while one is queued, a <em>spare</em> thread has been started and has not polled
 * yet. A submitter enqueues and then reads {@code hasSpare}. The spare clears it and then polls, and a thread that leaves a
 * task in the queue starts the next spare. So tasks that block get a thread each.
 *
 * <p>Short tasks run quickest on one thread, since two would contend for their job or limit. So a lone thread spins for {@code
 * stallNanos} before it leaves, and the spare waits until no task has been taken for that long.
 */
public final class ThreadReusingExecutor implements Executor {
    /** Bounds the spare's wait while the queue moves, which may be too slowly. */
    private static final int MAX_SPARE_ROUNDS = 256;
    /** Virtual threads are not preempted, so one that never blocks must free its carrier for others. */
    private static final int TASKS_PER_YIELD = 1024;

    private final Executor threads;
    private final long stallNanos;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger runningCount = new AtomicInteger();
    /** An estimate: concurrent increments may be lost. */
    private final AtomicInteger takenCount = new AtomicInteger();
    /** Not atomic, since a race only starts a second spare. */
    private volatile boolean hasSpare;

    public ThreadReusingExecutor(Executor threads, long stallNanos) {
        this.threads = threads;
        this.stallNanos = stallNanos;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        ensureSpare();
    }

    private void ensureSpare() {
        if (!hasSpare && !tasks.isEmpty()) {
            hasSpare = true;
            try {
                threads.execute(this::runWorker);
            } catch (Throwable e) {
                hasSpare = false;
                throw e;
            }
        }
    }

    private void runWorker() {
        int round = 0;
        while (runningCount.get() > 0 && isQueueMoving() && round < MAX_SPARE_ROUNDS) {
            round++;
        }
        runningCount.incrementAndGet();
        hasSpare = false;
        try {
            for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                runTask(task);
                spinWhile(() -> tasks.isEmpty() && runningCount.get() == 1);
            }
        } finally {
            runningCount.decrementAndGet();
        }
    }

    private boolean isQueueMoving() {
        int countBefore = takenCount.getOpaque();
        // A virtual thread's sleep would take a timer's slack, for each of many calls that block at once.
        if (Thread.currentThread().isVirtual()) {
            spinWhile(() -> true);
        } else {
            LockSupport.parkNanos(stallNanos);
        }
        return takenCount.getOpaque() != countBefore;
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void runTask(Runnable task) {
        takenCount.setOpaque(takenCount.getOpaque() + 1);
        try {
            ensureSpare();
        } finally {
            task.run();
            // One task's interrupt must not reach the next.
            Thread.interrupted();
        }
        if (takenCount.getOpaque() % TASKS_PER_YIELD == 0
                && Thread.currentThread().isVirtual()) {
            Thread.yield();
        }
    }

    private void spinWhile(BooleanSupplier condition) {
        long startNanos = condition.getAsBoolean() ? System.nanoTime() : 0;
        while (condition.getAsBoolean() && System.nanoTime() - startNanos < stallNanos) {
            Thread.onSpinWait();
        }
    }
}
