package dev.inflight;

import dev.inflight.internal.quota.HeaderValues;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An operation fails with this to say that the server asked for fewer calls, as with HTTP status 429. It is not the
 * input's failure: the input is tried again, and uses up no attempt.
 *
 * <p>If the server names a delay, nothing starts until it has passed, and work then resumes with one call and grows. A delay
 * over a minute holds only its input until another input confirms it.
 * Otherwise an isolated throttle delays only its input, and a run of them lowers the concurrency, down to a pause. What
 * backs off is the key's {@link KeyedLimit}, else the job's {@link SharedLimit}, else the input's key, else the job.
 *
 * <p>{@link RetryPolicy} says when the library gives up on an input or a server. It then fails them with a {@code
 * ThrottledException} whose cause is the last one. That counts as an ordinary failure in an enclosing job.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class ThrottledException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** How long the server asked the client to wait. */
    private final @Nullable Duration delay;

    /** Creates one that names no delay. */
    public ThrottledException() {
        this("the server asked for fewer calls", null, null);
    }

    /** Creates one that asks to wait for {@code delay}. A negative delay counts as zero. */
    public ThrottledException(Duration delay) {
        this("the server asked to wait for " + Objects.requireNonNull(delay, "delay"), delay, null);
    }

    /** Creates one with a message, and optionally a delay and a cause such as an SDK's exception. */
    public ThrottledException(String message, @Nullable Duration delay, @Nullable Throwable cause) {
        super(message, cause);
        this.delay = delay != null && delay.isNegative() ? Duration.ZERO : delay;
    }

    /**
     * Creates one from the value of a {@code Retry-After} header: seconds, or an HTTP date. Null, a date that has passed
     * by this machine's clock, and anything else name no delay.
     */
    public static ThrottledException retryAfter(@Nullable String headerValue) {
        return Optional.ofNullable(headerValue)
                .flatMap(value -> HeaderValues.parseRetryAfter(value.strip(), Instant.now()))
                .map(ThrottledException::new)
                .orElseGet(ThrottledException::new);
    }

    /** Returns how long the server asked the client to wait, if it said. */
    public Optional<Duration> delay() {
        return Optional.ofNullable(delay);
    }
}
