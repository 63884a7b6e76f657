package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/**
 * Runs tasks on threads that take the next task when theirs returns, and leave when there is none. Starting or waking a
 * thread for each task would cost several times as much as a short task.
 *
 * <p>No task waits for another to return: while one is queued, a <em>spare</em> thread has been started and has not polled
 * yet. A submitter enqueues and then reads {@code hasSpare}. The spare clears it and then polls, and a thread that leaves a
 * task in the queue starts the next spare. So tasks that block get a thread each.
 */
public final class ThreadReusingExecutor implements Executor {
    private final Executor threads;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    /** Not atomic, since a race only starts a second spare. */
    private volatile boolean hasSpare;

    public ThreadReusingExecutor(Executor threads) {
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

    private void runTasks() {
        hasSpare = false;
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            try {
                ensureSpare();
            } finally {
                task.run();
                // One task's interrupt must not reach the next.
                Thread.interrupted();
            }
        }
    }
}
