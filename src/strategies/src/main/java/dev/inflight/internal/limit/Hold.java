package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Why starts are held, from when and until when on {@code clock}. The end has passed while a probe is in flight. */
public record Hold(
        String reason,
        Clock clock,
        long startNanos,
        long endNanos,
        @Nullable Throwable lastError) {
    /** Returns the end as a time of day, unless it has passed. */
    public Optional<Instant> findEnd() {
        long remainingNanos = endNanos - clock.getNanos();
        return remainingNanos <= 0
                ? Optional.empty()
                : Optional.of(Instant.now().plusNanos(remainingNanos));
    }
}
