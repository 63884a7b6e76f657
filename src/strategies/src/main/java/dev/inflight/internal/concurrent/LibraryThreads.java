package dev.inflight.internal.concurrent;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The library's platform threads. All are daemons, start on first use and end after a minute without work. */
public final class LibraryThreads {
    /** Unbounded, so that one job's slow code never makes another wait. */
    public static final Executor WORKERS = Executors.newCachedThreadPool(createFactory("inflight-worker"));

    /** Runs no user code. */
    static final ScheduledExecutorService TIMER = createTimer();

    /** {@link #WORKERS}, for many short tasks. */
    static final Executor HAND_OFF = new ThreadReusingExecutor(WORKERS, TimeUnit.MICROSECONDS.toNanos(20));

    private LibraryThreads() {}

    private static ScheduledExecutorService createTimer() {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, createFactory("inflight-timer"));
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(1, TimeUnit.MINUTES);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    private static ThreadFactory createFactory(String name) {
        // Inherited thread-locals would pass from the job that caused the thread to all later ones.
        return Thread.ofPlatform()
                .name(name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .factory();
    }
}
