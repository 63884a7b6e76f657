package dev.inflight;

import dev.inflight.internal.concurrent.ClassifiedFailure;
import dev.inflight.internal.concurrent.Preconditions;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * How a job repeats calls that fail or are throttled; see {@link StrategyFor#withRetryPolicy}. It is immutable, and each
 * {@code with} method returns a copy or rejects its argument with an {@link IllegalArgumentException}.
 *
 * <pre>{@code
 * RetryPolicy.ofAttempts(5).withBackoff(Duration.ofSeconds(1), Duration.ofMinutes(1))
 * }</pre>
 */
public final class RetryPolicy {
    /** One attempt, and the defaults for throttling. */
    public static final RetryPolicy DEFAULT = new RetryPolicy(
            1,
            RetryPolicy::isRetryableByDefault,
            Duration.ofMillis(100),
            Duration.ofSeconds(10),
            12,
            Duration.ofSeconds(90));

    private final int attempts;
    private final Predicate<? super Throwable> filter;
    private final Duration initialBackoff;
    private final Duration maxBackoff;
    private final int throttledAttempts;
    private final Duration outageTimeout;

    private RetryPolicy(
            int attempts,
            Predicate<? super Throwable> filter,
            Duration initialBackoff,
            Duration maxBackoff,
            int throttledAttempts,
            Duration outageTimeout) {
        this.attempts = attempts;
        this.filter = filter;
        this.initialBackoff = initialBackoff;
        this.maxBackoff = maxBackoff;
        this.throttledAttempts = throttledAttempts;
        this.outageTimeout = outageTimeout;
    }

    /** Returns the default policy with that many attempts. */
    public static RetryPolicy ofAttempts(int attempts) {
        return DEFAULT.withAttempts(attempts);
    }

    /** Sets how many attempts an input gets in all. Throttled ones do not count. */
    public RetryPolicy withAttempts(int count) {
        Preconditions.requirePositive("attempts", count);
        return new RetryPolicy(count, filter, initialBackoff, maxBackoff, throttledAttempts, outageTimeout);
    }

    /** Sets which failures are retried. By default that is every {@link Exception} but an HTTP status that cannot change. */
    public RetryPolicy withFilter(Predicate<? super Throwable> isRetryable) {
        Objects.requireNonNull(isRetryable, "filter");
        return new RetryPolicy(attempts, isRetryable, initialBackoff, maxBackoff, throttledAttempts, outageTimeout);
    }

    /**
     * Sets the backoff, which doubles with each failure from {@code initial} (100 ms) up to {@code max} (10 s). The wait is
     * a random time from half to all of it.
     */
    public RetryPolicy withBackoff(Duration initial, Duration max) {
        Preconditions.checkArgument(
                !initial.isNegative() && initial.compareTo(max) <= 0,
                "the initial backoff must be from zero to the maximum of " + max + ", but was " + initial);
        return new RetryPolicy(attempts, filter, initial, max, throttledAttempts, outageTimeout);
    }

    /** Sets how often an input may be throttled while the server serves others, or no other is tried (12). */
    public RetryPolicy withThrottledAttempts(int count) {
        Preconditions.requirePositive("throttledAttempts", count);
        return new RetryPolicy(attempts, filter, initialBackoff, maxBackoff, count, outageTimeout);
    }

    /**
     * Sets how long a server that serves nothing gets to recover (90 s). If it fails every call, retries wait that long
     * and then use their attempts. If it throttles every call, the job then fails.
     */
    public RetryPolicy withOutageTimeout(Duration timeout) {
        Preconditions.requirePositiveNanos("outageTimeout", timeout);
        return new RetryPolicy(attempts, filter, initialBackoff, maxBackoff, throttledAttempts, timeout);
    }

    /** Returns how many attempts an input gets. */
    public int getAttempts() {
        return attempts;
    }

    /** Returns whether a failure is retried while attempts are left. */
    public boolean isRetryable(Throwable error) {
        return filter.test(error);
    }

    /** Returns the backoff after the first failure. */
    public Duration getInitialBackoff() {
        return initialBackoff;
    }

    /** Returns the longest backoff. */
    public Duration getMaxBackoff() {
        return maxBackoff;
    }

    /** Returns how often an input may be throttled. */
    public int getThrottledAttempts() {
        return throttledAttempts;
    }

    /** Returns how long a server that serves nothing gets to recover. */
    public Duration getOutageTimeout() {
        return outageTimeout;
    }

    private static boolean isRetryableByDefault(Throwable error) {
        return error instanceof ClassifiedFailure failure ? failure.isRetryable() : error instanceof Exception;
    }
}
