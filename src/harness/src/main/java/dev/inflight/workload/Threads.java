package dev.inflight.workload;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;

/** Daemon threads, which never keep a fork alive. */
public final class Threads {
    private Threads() {}

    /** The real clock: one thread that completes every operation, as a client's event loop would. */
    public static ScheduledThreadPoolExecutor createTimer() {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, createDaemonFactory("timer"));
        timer.setRemoveOnCancelPolicy(true);
        return timer;
    }

    public static ThreadFactory createDaemonFactory(String name) {
        return Thread.ofPlatform().name("inflight-" + name).daemon().factory();
    }
}
