package dev.inflight.internal.limit;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Logs the long pauses of one limit, key or job. Keys and error messages can hold credentials, so it omits them. */
public final class PauseLog {
    private static final long MIN_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final int MAX_PAUSES_PER_PERIOD = 5;

    /** The log that bounds the rate of messages, for all keys of a limit together. */
    private final PauseLog root;

    private final AtomicReference<@Nullable Hold> logged = new AtomicReference<>();
    private long periodEndNanos;
    private int loggedCount;

    public PauseLog(@Nullable PauseLog root) {
        this.root = root == null ? this : root;
    }

    /** Returns whether it has logged the start of a pause, and not yet its end. */
    boolean isPaused() {
        return logged.get() != null;
    }

    /** Logs when a long hold begins, and when none is left. */
    public void update(@Nullable Hold hold) {
        Hold earlier = logged.get();
        if (hold == null && earlier != null && logged.compareAndSet(earlier, null)) {
            long seconds = TimeUnit.NANOSECONDS.toSeconds(earlier.clock().getNanos() - earlier.startNanos());
            log(System.Logger.Level.INFO, "starts resume after " + seconds + " s");
        } else if (hold != null && earlier == null && root.tryAcquire(hold) && logged.compareAndSet(null, hold)) {
            String until = hold.findEnd().map(end -> " until " + end).orElse("");
            Throwable error = hold.lastError();
            String suffix =
                    error == null ? "" : "; last error: " + error.getClass().getName();
            log(System.Logger.Level.WARNING, "starts are held" + until + ": " + hold.reason() + suffix);
        }
    }

    private synchronized boolean tryAcquire(Hold hold) {
        if (hold.clock().getNanos() >= periodEndNanos) {
            periodEndNanos = hold.clock().getNanos() + PERIOD_NANOS;
            loggedCount = 0;
        }
        return hold.endNanos() - hold.startNanos() > MIN_PAUSE_NANOS && loggedCount++ < MAX_PAUSES_PER_PERIOD;
    }

    private static void log(System.Logger.Level level, String message) {
        try {
            System.getLogger("dev.inflight").log(level, message);
        } catch (RuntimeException _) {
            // A broken logger must not leak the permit that is being released.
        }
    }
}
