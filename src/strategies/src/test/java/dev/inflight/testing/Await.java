package dev.inflight.testing;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Polls a condition that another thread sets. A slow machine makes a wait longer, but cannot fail a correct test. */
public final class Await {
    public static final Duration TIMEOUT = Duration.ofSeconds(30);
    /** How long to poll for an event that must not occur. */
    public static final Duration QUIET_PERIOD = Duration.ofMillis(40);

    private Await() {}

    public static boolean tryWaitUntil(Duration timeout, BooleanSupplier condition) {
        long startNanos = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - startNanos > timeout.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(100_000);
        }
        return true;
    }

    public static void waitUntil(String description, BooleanSupplier condition) {
        if (!tryWaitUntil(TIMEOUT, condition)) {
            throw new AssertionError("timed out after " + TIMEOUT + " waiting until: " + description);
        }
    }
}
