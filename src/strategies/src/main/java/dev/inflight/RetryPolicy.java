package dev.inflight;

import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.ClassifiedException;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How a job repeats calls that fail or are throttled; see {@link StrategyFor#withRetryPolicy}. It is immutable, and each
 * {@code with} method returns a copy.
 *
 * <pre>{@code
 * RetryPolicy.ofAttempts(5).withBackoff(Duration.ofSeconds(1), Duration.ofMinutes(1))
 * }</pre>
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class RetryPolicy {
    /**
     * An input that will run again after a failure or a throttle.
     *
     * @param input the input
     * @param error what its attempt failed with
     * @param attempt that attempt's number, from 1, throttled ones included
     * @param delay the least time until the next
     */
    public record Event(@Nullable Object input, Throwable error, int attempt, Duration delay) {}

    /** One attempt, and the defaults for throttling. */
    public static final RetryPolicy DEFAULT = new RetryPolicy(_ -> {});

    private static final class Settings {
        private int attempts = 1;
        private @Nullable Predicate<? super Throwable> filter;
        private Duration initialBackoff = Duration.ofMillis(100);
        private Duration maxBackoff = Duration.ofSeconds(10);
        private int throttledAttempts = 12;
        private Duration outageTimeout = Duration.ofSeconds(90);
        private Duration maxRetryAfter = Duration.ofHours(25);
        private Consumer<? super Event> listener = _ -> {};
    }

    /** What the user has set, so that a later policy keeps the other settings of an earlier one. */
    private final Consumer<Settings> changes;

    private final Settings settings = new Settings();

    private RetryPolicy(Consumer<Settings> changes) {
        this.changes = changes;
        changes.accept(settings);
    }

    /**
     * Returns the default policy with that many attempts.
     *
     * @throws IllegalArgumentException if {@code attempts} is below 1
     */
    public static RetryPolicy ofAttempts(int attempts) {
        return DEFAULT.withAttempts(attempts);
    }

    /**
     * Sets how many attempts an input gets in all. Throttled ones do not count.
     *
     * @throws IllegalArgumentException if {@code count} is below 1
     */
    public RetryPolicy withAttempts(int count) {
        Preconditions.requirePositive("attempts", count);
        return withChange(changed -> changed.attempts = count);
    }

    /**
     * Sets which failures are retried, instead of those that are {@linkplain Classification#retryable retryable}. One that
     * {@link Operations#withClassifier} has called permanent never is.
     *
     * @throws NullPointerException if the filter is null
     */
    public RetryPolicy withFilter(Predicate<? super Throwable> isRetryable) {
        Objects.requireNonNull(isRetryable, "filter");
        return withChange(changed -> changed.filter = isRetryable);
    }

    /**
     * Sets the backoff, which doubles with each failure from {@code initial} (100 ms) up to {@code max} (10 s). The wait is
     * a random time from half to all of it.
     *
     * @throws IllegalArgumentException unless {@code initial} is from zero to {@code max}
     */
    public RetryPolicy withBackoff(Duration initial, Duration max) {
        Preconditions.checkArgument(
                !initial.isNegative() && initial.compareTo(max) <= 0,
                "the initial backoff must be from zero to the maximum of " + max + ", but was " + initial);
        return withChange(changed -> changed.initialBackoff = initial).withChange(changed -> changed.maxBackoff = max);
    }

    /**
     * Sets how often an input may be throttled while the server serves others, or no other is tried (12).
     *
     * @throws IllegalArgumentException if {@code count} is below 1
     */
    public RetryPolicy withThrottledAttempts(int count) {
        Preconditions.requirePositive("throttledAttempts", count);
        return withChange(changed -> changed.throttledAttempts = count);
    }

    /**
     * Sets how long a server that serves nothing gets to recover (90 s). If it fails every call, retries wait that long
     * and then use their attempts. If it throttles every call, the job fails at the first probe after that.
     *
     * @throws IllegalArgumentException if {@code timeout} is not positive
     */
    public RetryPolicy withOutageTimeout(Duration timeout) {
        Preconditions.requirePositiveNanos("outageTimeout", timeout);
        return withChange(changed -> changed.outageTimeout = timeout);
    }

    /**
     * Sets the longest delay that is waited for (25 hours). An input that is asked to wait longer fails at once, and that
     * response alone pauses nothing. If another input confirms the delay, the job fails.
     *
     * @throws IllegalArgumentException if {@code max} is negative
     */
    public RetryPolicy withMaxRetryAfter(Duration max) {
        Preconditions.checkArgument(!max.isNegative(), "maxRetryAfter must not be negative, but was " + max);
        return withChange(changed -> changed.maxRetryAfter = max);
    }

    /**
     * Sets a listener for each retry and each throttle after which the input runs again. It is called like the job's own
     * listener, and the job fails if it throws.
     *
     * @throws NullPointerException if {@code listener} is null
     */
    public RetryPolicy withListener(Consumer<? super Event> listener) {
        Objects.requireNonNull(listener, "listener");
        return withChange(changed -> changed.listener = listener);
    }

    /** Returns how many attempts an input gets. */
    public int getAttempts() {
        return settings.attempts;
    }

    /** Returns whether a failure is retried while attempts are left. */
    public boolean isRetryable(Throwable error) {
        boolean permanent = AttemptClass.classify(error).kind() == AttemptClass.Kind.PERMANENT;
        if (settings.filter == null || (permanent && error instanceof ClassifiedException)) {
            return !permanent;
        }
        return settings.filter.test(Stages.unwrap(error));
    }

    /** Returns the backoff after the first failure. */
    public Duration getInitialBackoff() {
        return settings.initialBackoff;
    }

    /** Returns the longest backoff. */
    public Duration getMaxBackoff() {
        return settings.maxBackoff;
    }

    /** Returns how often an input may be throttled. */
    public int getThrottledAttempts() {
        return settings.throttledAttempts;
    }

    /** Returns how long a server that serves nothing gets to recover. */
    public Duration getOutageTimeout() {
        return settings.outageTimeout;
    }

    /** Returns the longest delay that is waited for. */
    public Duration getMaxRetryAfter() {
        return settings.maxRetryAfter;
    }

    /** Returns the listener, which by default does nothing. */
    public Consumer<? super Event> getListener() {
        return settings.listener;
    }

    RetryPolicy withChangesOf(RetryPolicy later) {
        return withChange(later.changes);
    }

    private RetryPolicy withChange(Consumer<Settings> change) {
        return new RetryPolicy(changes.andThen(change));
    }
}
