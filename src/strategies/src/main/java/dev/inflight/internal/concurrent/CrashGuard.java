package dev.inflight.internal.concurrent;

import java.util.Objects;

/**
 * Completes a future when the library's own code throws, most likely because the heap or the stack has run out. Even
 * that needs some of both, so memory is kept in reserve and the stack is probed beforehand.
 */
@SuppressWarnings("ReferenceEquality") // NO_RESERVE is a sentinel.
public final class CrashGuard {
    /** Large enough to have a region to itself in a small G1 heap, which allocates only in free regions. */
    private static final int RESERVE_BYTES = 512 * 1024;

    private static final int PROBE_FRAME_COUNT = 18;
    private static final byte[] NO_RESERVE = {};

    private static byte[] reserve = NO_RESERVE;

    private CrashGuard() {}

    public static void reserveMemory() {
        if (reserve == NO_RESERVE) {
            // A class whose initializer fails stays unusable, so this one must be initialized before a crash.
            Objects.requireNonNull(LibraryThreads.WORKERS);
            reserve = new byte[RESERVE_BYTES];
        }
    }

    /** Overflows now, at the caller, if the stack might later, in a callback whose error a stage would discard. */
    public static void probeStack() {
        long _ = descend(PROBE_FRAME_COUNT, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    /** Gives up the reserve. It comes first after a crash, since even a lambda may need memory. */
    public static void releaseMemory() {
        reserve = NO_RESERVE;
    }

    /** Fails the future with {@code error}, and then runs {@code cleanUp} on a new stack. */
    public static void failAndCleanUp(CancellableTaskFuture<?> future, Throwable error, Runnable cleanUp) {
        try {
            future.completeFromTask(null, error, false);
        } finally {
            LibraryThreads.WORKERS.execute(() -> {
                // Runs the dependents for which the first try had no stack.
                future.completeFromTask(null, error, false);
                cleanUp.run();
            });
        }
    }

    /** The arguments only make the frames large, which is quicker than many small ones. */
    private static long descend(int frameCount, long a, long b, long c, long d, long e, long f, long g, long h) {
        return frameCount == 0 ? a : descend(frameCount - 1, b, c, d, e, f, g, h, a) ^ a ^ b ^ c ^ d ^ e ^ f ^ g ^ h;
    }
}
