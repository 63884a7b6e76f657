package dev.inflight.internal.limit;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Logs the long pauses of one limit or job, all its keys together. Keys and error messages can hold credentials, so it omits them. */
public final class PauseLog {
    private static final long MIN_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final int MAX_PAUSES_PER_PERIOD = 5;

    private long periodEndNanos;
    private int loggedCount;

    /** Returns whether the hold is long enough to be logged, and the bound on the rate of messages allows it. */
    public synchronized boolean tryAcquire(Hold hold) {
        if (hold.endNanos() - hold.startNanos() <= MIN_PAUSE_NANOS) {
            return false;
        }
        if (hold.clock().getNanos() >= periodEndNanos) {
            periodEndNanos = hold.clock().getNanos() + PERIOD_NANOS;
            loggedCount = 0;
        }
        return loggedCount++ < MAX_PAUSES_PER_PERIOD;
    }

    public static void logChange(@Nullable Hold started, @Nullable Hold ended) {
        if (started != null) {
            String until = started.findEnd().map(end -> " until " + end).orElse("");
            String error = started.lastError() == null
                    ? ""
                    : "; last error: " + started.lastError().getClass().getName();
            log(System.Logger.Level.WARNING, "starts are held" + until + ": " + started.reason() + error);
        }
        if (ended != null) {
            long seconds = TimeUnit.NANOSECONDS.toSeconds(ended.clock().getNanos() - ended.startNanos());
            log(System.Logger.Level.INFO, "starts resume after " + seconds + " s");
        }
    }

    private static void log(System.Logger.Level level, String message) {
        try {
            System.getLogger("dev.inflight").log(level, message);
        } catch (RuntimeException _) {
            // A broken logger must not leak the permit that is being released.
        }
    }
}
