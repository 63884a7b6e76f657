package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.limit.AttemptResult;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.LimiterSettings;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.AttemptScope;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the limiter that stands for an attempt's server, and releases the attempt's permits with its result. That is the
 * key's shared limit, else the job's shared limit, else the key, else the job. The last two get a limiter that only backs
 * off: from the start if the job retries, since an outage is judged against the healthy rate, and else when they need one.
 */
final class JobLimiters {
    /** So many keys throttled in a row, and two more for each call in flight, are taken as one server throttling all. */
    private static final int MIN_THROTTLED_KEYS_FOR_JOB_BACKOFF = 8;

    private final JobOptions options;
    private final AttemptTracker<?> attempts;
    private final LimiterSettings ownSettings;
    private final @Nullable KeyedLimiter sharedKeys;
    private @Nullable KeyedLimiter keyLimiters;
    /** Other threads read it for the job's progress. */
    private volatile @Nullable Limiter limiter;

    private int consecutiveThrottledKeyCount;
    /** Inputs that have succeeded after throttling. Only the owner writes it. */
    private volatile long recoveryCount;

    JobLimiters(JobOptions options, AttemptTracker<?> attempts) {
        this.options = options;
        this.attempts = attempts;
        ownSettings = LimiterSettings.forBackoffOnly(options.getClock());
        sharedKeys = options.keying == null ? null : options.keying.limiter();
        keyLimiters = sharedKeys;
        limiter = options.limiter == null && options.retries() ? new Limiter(ownSettings, null, 0) : options.limiter;
    }

    @Nullable
    Limiter getLimiter() {
        return limiter;
    }

    /** Returns the limit for a new partition, if its key has one. */
    KeyedLimiter.@Nullable Entry retainKey(@Nullable Object key) {
        if (sharedKeys != null || options.retries()) {
            return getKeyLimiters().retain(key, 0);
        }
        return keyLimiters == null ? null : keyLimiters.retainIfPresent(key);
    }

    /** Any thread may call it, once the attempt's work has terminated. */
    void releaseSharedPermits(Attempt attempt) {
        AttemptPermits permits = Objects.requireNonNull(attempt.getPermits());
        AttemptResult result = createResult(attempt, permits);
        if (sharedKeys != null) {
            permits.releaseKeyPermit(Objects.requireNonNull(attempt.getKeyLimiter()), result, true);
        }
        if (options.limiter != null) {
            permits.releaseJobPermit(options.limiter, toJobResult(attempt, result), sharedKeys == null);
        }
    }

    /** For the owner, once the attempt's work has terminated. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void releaseOwnPermits(Attempt attempt) {
        AttemptPermits permits = Objects.requireNonNull(attempt.getPermits());
        AttemptResult result = createResult(attempt, permits);
        boolean throttled = result.attemptClass().isThrottled();
        boolean wasThrottled = attempt.getHistory().throttles() != null;
        KeyPartition partition = attempt.getPartition();
        if (result.error() == null) {
            consecutiveThrottledKeyCount = 0;
            if (wasThrottled) {
                recoveryCount++;
            }
        }
        // Throttled responses come back sooner than answers, so each call in flight may yet show a key that is served.
        boolean jobIsPrimary = throttled
                && !options.hasSharedLimit()
                && (partition == null
                        || consecutiveThrottledKeyCount
                                >= MIN_THROTTLED_KEYS_FOR_JOB_BACKOFF + 2L * attempts.getInFlightCount());
        if (partition != null && sharedKeys == null) {
            // A shared limit takes a long delay from one key as no evidence, so the key decides on it.
            boolean keyIsPrimary = throttled
                    ? (options.limiter == null ? !jobIsPrimary : result.hasLongDelay())
                    : result.attemptClass().kind() == AttemptClass.Kind.TIMED_OUT;
            consecutiveThrottledKeyCount += throttled && keyIsPrimary && !wasThrottled ? 1 : 0;
            if (keyIsPrimary && partition.getLimiter() == null) {
                partition.retainLimit(getKeyLimiters());
            }
            Limiter keyLimiter = partition.getLimiter();
            if (keyLimiter != null) {
                permits.releaseKeyPermit(keyLimiter, result, keyIsPrimary);
            }
        }
        if (jobIsPrimary && limiter == null) {
            limiter = new Limiter(ownSettings, null, attempts.getInFlightCount());
        }
        Limiter own = options.limiter == null ? limiter : null;
        if (own != null) {
            permits.releaseJobPermit(own, toJobResult(attempt, result), jobIsPrimary);
        }
    }

    /** A failure that the outage of its key explains is no evidence about the other keys. */
    private static AttemptResult toJobResult(Attempt attempt, AttemptResult result) {
        Limiter keyLimiter =
                result.attemptClass().kind() == AttemptClass.Kind.RETRYABLE ? attempt.getKeyLimiter() : null;
        return keyLimiter != null && keyLimiter.isInOutage() ? result.withClass(AttemptClass.ABANDONED) : result;
    }

    private KeyedLimiter getKeyLimiters() {
        if (keyLimiters == null) {
            keyLimiters = new KeyedLimiter(ownSettings);
        }
        return keyLimiters;
    }

    private AttemptResult createResult(Attempt attempt, AttemptPermits permits) {
        Throwable cancelCause = permits.getCancelCause();
        Throwable error = cancelCause == null ? attempt.getError() : cancelCause;
        AttemptScope scope = permits.getScope();
        KeyPartition partition = attempt.getPartition();
        if (scope != null) {
            scope.markReleased();
        }
        return new AttemptResult(
                cancelCause == null
                        ? Objects.requireNonNull(attempt.getAttemptClass())
                        : AttemptClass.classify(cancelCause),
                error == null ? null : Stages.unwrap(error),
                scope,
                options.retryPolicy,
                attempt.getHistory(),
                partition == null ? null : Optional.ofNullable(partition.getKey()),
                recoveryCount);
    }
}
