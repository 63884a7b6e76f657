package dev.inflight.internal.concurrent;

import java.util.ArrayDeque;
import java.util.Queue;

/** Bounds one thread's stack depth where a step can trigger the same step in another job or call. */
public final class Trampoline {
    private static final ThreadLocal<Trampoline> CURRENT = ThreadLocal.withInitial(Trampoline::new);
    private static final int MAX_DEPTH = 32;

    private final Queue<Runnable> queuedTasks = new ArrayDeque<>(0);
    private int depth;
    private boolean runningQueue;

    private Trampoline() {}

    /** Runs a task here, or on a library thread if too many are nested already. */
    public static void runNested(Runnable task) {
        Trampoline trampoline = CURRENT.get();
        if (trampoline.depth >= MAX_DEPTH) {
            LibraryThreads.WORKERS.execute(task);
            return;
        }
        trampoline.depth++;
        try {
            task.run();
        } finally {
            trampoline.depth--;
        }
    }

    /** Runs a task on this thread, after the one that this method may be running already. */
    public static void runQueued(Runnable task) {
        Trampoline trampoline = CURRENT.get();
        if (trampoline.runningQueue) {
            trampoline.queuedTasks.add(task);
            return;
        }
        trampoline.runningQueue = true;
        try {
            for (Runnable next = task; next != null; next = trampoline.queuedTasks.poll()) {
                next.run();
            }
        } finally {
            trampoline.runningQueue = false;
        }
    }
}
