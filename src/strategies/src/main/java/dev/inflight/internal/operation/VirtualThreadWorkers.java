package dev.inflight.internal.operation;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Runs tasks on virtual threads that take the next task when theirs returns, and terminate when there is none.
 *
 * <p>No task waits for another to return: while one is queued, a <em>spare</em> thread has been started and has not polled
 * yet. A submitter enqueues and then reads {@code hasSpare}; the spare clears it and then polls, and starts the next spare if
 * it leaves a task behind. So tasks that block get a thread each.
 *
 * <p>Tasks shorter than {@code SHORT_TASK_NANOS} run quickest on one thread, as two would contend for the job. So a worker
 * terminates if it shares such tasks with another, and the spare spins until the queue stalls for {@code SAMPLE_NANOS}, which
 * is less time than waking a thread takes.
 */
public final class VirtualThreadWorkers implements Executor {
    private static final long SHORT_TASK_NANOS = 2_000;
    private static final long SAMPLE_NANOS = 5_000;
    private static final long YIELD_INTERVAL_NANOS = 1_000_000;
    private static final int TASKS_PER_ROUND = 32;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean hasSpare = new AtomicBoolean();
    /** An estimate: concurrent increments may be lost. */
    private final AtomicInteger takenCount = new AtomicInteger();

    private volatile boolean tasksAreShort;

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        ensureSpare();
    }

    private void ensureSpare() {
        if (!hasSpare.get() && hasSpare.compareAndSet(false, true)) {
            try {
                Thread.startVirtualThread(this::runWorker);
            } catch (Throwable e) {
                hasSpare.set(false);
                throw e;
            }
        }
    }

    private void runWorker() {
        repeatWhile(() -> tasksAreShort && isQueueMoving());
        hasSpare.set(false);
        repeatWhile(this::runRound);
    }

    private boolean isQueueMoving() {
        int countBefore = takenCount.getOpaque();
        for (long startNanos = System.nanoTime(); System.nanoTime() - startNanos < SAMPLE_NANOS; ) {
            Thread.onSpinWait();
        }
        return takenCount.getOpaque() - countBefore > SAMPLE_NANOS / SHORT_TASK_NANOS;
    }

    /** Returns whether this worker goes on. */
    private boolean runRound() {
        long startNanos = System.nanoTime();
        int countBefore = takenCount.getOpaque();
        int ownCount = 0;
        for (; ownCount < TASKS_PER_ROUND; ownCount++) {
            Runnable task = tasks.poll();
            if (task == null) {
                break;
            }
            takenCount.setOpaque(takenCount.getOpaque() + 1);
            runTask(task);
        }
        // A partial round counts too: workers that contend find the queue empty before they finish one.
        boolean wereShort = System.nanoTime() - startNanos < ownCount * SHORT_TASK_NANOS;
        if (ownCount > 1) {
            tasksAreShort = wereShort;
        }
        boolean shared = takenCount.getOpaque() - countBefore > ownCount;
        return ownCount == TASKS_PER_ROUND && !(wereShort && shared);
    }

    private void runTask(Runnable task) {
        try {
            if (!hasSpare.get() && !tasks.isEmpty()) {
                ensureSpare();
            }
        } finally {
            task.run();
            // One task's interrupt must not reach the next.
            Thread.interrupted();
        }
    }

    /** Virtual threads are not preempted, so one that never blocks must free its carrier for others. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void repeatWhile(BooleanSupplier step) {
        long lastYieldNanos = System.nanoTime();
        while (step.getAsBoolean()) {
            if (System.nanoTime() - lastYieldNanos > YIELD_INTERVAL_NANOS) {
                Thread.yield();
                lastYieldNanos = System.nanoTime();
            }
        }
    }
}
