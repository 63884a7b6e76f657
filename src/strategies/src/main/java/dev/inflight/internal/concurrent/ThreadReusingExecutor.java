package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on threads that take the next task when theirs returns, and leave when there is none. Starting or waking a
 * thread for each task would cost several times as much as a short task.
 *
 * <p>No task waits for another to return: while one is queued, a <em>spare</em> thread has been started and has not polled
 * yet. A submitter enqueues and then reads {@code hasSpare}. The spare clears it and then polls, and a thread that leaves a
 * task in the queue starts the next spare. So tasks that block get a thread each.
 *
 * <p>Where waking a thread is expensive, {@code stallNanos} keeps short tasks on one: it spins that long for the next task,
 * and the spare sleeps until the queue has not moved for that long.
 */
public final class ThreadReusingExecutor implements Executor {
    /** Bounds the polling of a spare beside a long task. */
    private static final int MAX_SPARE_ROUNDS = 32;
    /** Virtual threads are not preempted, so one that never blocks must free its carrier for others. */
    private static final int TASKS_PER_YIELD = 64;

    private final Executor threads;
    private final long stallNanos;
    private final AtomicInteger runningCount = new AtomicInteger();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    /** Not atomic, since a race only starts a second spare. */
    private volatile boolean hasSpare;

    public ThreadReusingExecutor(Executor threads, long stallNanos) {
        this.stallNanos = stallNanos;
        this.threads = threads;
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
                threads.execute(this::runTasks);
            } catch (Throwable e) {
                hasSpare = false;
                throw e;
            }
        }
    }

    @SuppressWarnings({"ReferenceEquality", "ThreadPriorityCheck"}) // Tasks have identity.
    private void runTasks() {
        for (int round = 0; stallNanos > 0 && round < MAX_SPARE_ROUNDS && runningCount.get() > 0; round++) {
            Runnable first = tasks.peek();
            LockSupport.parkNanos(stallNanos);
            if (first != null && first == tasks.peek()) {
                break;
            }
        }
        runningCount.incrementAndGet();
        hasSpare = false;
        try {
            int taskCount = 0;
            for (Runnable task = tasks.poll(); task != null; task = awaitTask()) {
                runTask(task);
                if (++taskCount % TASKS_PER_YIELD == 0 && Thread.currentThread().isVirtual()) {
                    Thread.yield();
                }
            }
        } finally {
            runningCount.decrementAndGet();
        }
    }

    private void runTask(Runnable task) {
        try {
            ensureSpare();
        } finally {
            task.run();
            // One task's interrupt must not reach the next.
            Thread.interrupted();
        }
    }

    private @Nullable Runnable awaitTask() {
        long startNanos = tasks.isEmpty() ? System.nanoTime() : 0;
        while (tasks.isEmpty() && runningCount.get() == 1 && System.nanoTime() - startNanos < stallNanos) {
            Thread.onSpinWait();
        }
        return tasks.poll();
    }
}
