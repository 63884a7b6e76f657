package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.LimitStore;
import dev.inflight.spi.PermitProvider;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is needed to create a {@link Limiter}.
 *
 * @param startsInline whether a waiter starts on the thread that frees its permit
 * @param name the limit's name in the store
 */
public record LimiterSettings(
        LimitConfig config,
        Clock clock,
        boolean startsInline,
        @Nullable LimitStore store,
        String name,
        PauseLog log) {
    static final LimitConfig UNLIMITED = new LimitConfig(Integer.MAX_VALUE, List.of(), false);

    /** Returns the settings of a limiter that only backs off, for a job or a key that has no other. */
    public static LimiterSettings forBackoffOnly(Clock clock) {
        return new LimiterSettings(UNLIMITED, clock, false, null, "", new PauseLog(null));
    }

    PermitProvider createProvider(@Nullable String key, Runnable onAvailable) {
        return store == null
                ? new LocalPermitProvider(config, clock)
                : store.createProvider(name, key, config, onAvailable);
    }
}
