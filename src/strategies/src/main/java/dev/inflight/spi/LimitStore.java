package dev.inflight.spi;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.limit.LocalPermitProvider;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the state of limits that several processes share.
 *
 * <p>A store enforces the numbers: calls in flight, rates, budgets, announced quotas and a server's pause. Waiters stay
 * in their process, and so do the decisions to back off and the adaptive algorithm, whose results reach the store in
 * each {@link PermitRequest} and {@link AttemptReport}.
 */
@FunctionalInterface
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public interface LimitStore {
    /**
     * Returns a provider for one limit, without blocking. All providers with the same name and key are one limit.
     *
     * @param key the key's {@code toString()} for a limit per key, else null
     * @param onAvailable to be run, on any thread, when a request that was not fully granted is worth repeating
     */
    PermitProvider createProvider(String name, @Nullable String key, LimitConfig config, Runnable onAvailable);

    /** Returns a store whose every provider is a new limit in this process, such as a fallback for a remote one. */
    static LimitStore inMemory() {
        return (_, _, config, _) -> new LocalPermitProvider(config, Clock.SYSTEM);
    }
}
