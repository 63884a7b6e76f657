package dev.inflight.spi;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether attempts may start. An implementation is thread-safe and never blocks. The library calls it under no
 * lock, and runs no user code on the thread that completes its answers.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public interface PermitProvider {
    /**
     * Asks for permits for the first waiters, and is not called again before the answer has come. After a partial grant
     * the library asks again when it releases a permit, when the grant's delay has passed, and when the provider runs
     * {@code onAvailable}. An answer that fails rejects every waiter with that error.
     */
    CompletableFuture<PermitGrant> acquire(PermitRequest request);

    /** Returns a permit if the provider can grant one without I/O, else null. It is called while nothing waits. */
    default @Nullable Permit tryAcquire(long weight) {
        return null;
    }

    /** Returns how many attempts each job should keep waiting, so that one exchange with the store can serve them. */
    default int getReadAhead() {
        return 1;
    }

    /** Applies a changed configuration. Quota that has been used stays used. */
    void setConfig(LimitConfig config);

    /** Returns what the provider knows now, without I/O. */
    ProviderStatus getStatus();

    /** Returns whether a new provider for the same name and key would enforce the same quotas and pause. */
    boolean isEvictable();

    /** Frees local resources when an idle key is evicted. No permit is held, and no request is outstanding. */
    default void close() {}
}
