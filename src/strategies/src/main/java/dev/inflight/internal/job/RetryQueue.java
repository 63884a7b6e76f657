package dev.inflight.internal.job;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.limit.Hold;
import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.PauseLog;
import dev.inflight.internal.limit.ThrottleDecision;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides whether a job's input runs again, and keeps it until then. Only the job's owner calls it. */
final class RetryQueue {
    /** A retry that an outage holds asks again this often, since another call may have ended the outage. */
    private static final long HOLD_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final RetryPolicy policy;
    private final Clock clock;
    private final JobControl job;
    private final AttemptTracker<?> attempts;
    private final DeadlineQueue deadlines;
    private final PauseLog log = new PauseLog(null);

    private final Queue<Attempt> throttled = new ArrayDeque<>(1);
    private final Queue<Attempt> due = new ArrayDeque<>(1);
    /** Retries that an outage has delayed. */
    private final Queue<Attempt> held = new ArrayDeque<>(1);

    private @Nullable SplittableRandom jitter;
    private long firstFailedIndex = -1;
    private boolean heldGoesNext;
    /** The backoff that ends last. Other threads read it for the job's progress. */
    private volatile @Nullable Hold longestBackoff;

    RetryQueue(JobOptions options, JobControl job, AttemptTracker<?> attempts, DeadlineQueue deadlines) {
        policy = options.retryPolicy;
        clock = options.getClock();
        this.job = job;
        this.attempts = attempts;
        this.deadlines = deadlines;
    }

    /** Returns the backoff that ends last, unless it has ended. Any thread may ask. */
    @Nullable
    Hold findHold() {
        Hold hold = longestBackoff;
        return hold == null || hold.findEnd().isEmpty() ? null : hold;
    }

    /** Logs when a job begins to do nothing but wait for a long backoff, and when that ends. A limiter logs its own pauses. */
    void logIdleWait(boolean idle) {
        log.update(idle ? findHold() : null);
    }

    /** Queues another attempt at the input of a failed one, and returns false if the policy allows none. */
    boolean tryRetry(Attempt failed, Throwable error) {
        InputHistory history = failed.history.withFailure();
        if (history.failureCount() >= policy.getAttempts() || !isRetryable(error)) {
            return false;
        }
        if (jitter == null) {
            // Seeded by the time, so that a run on a simulated clock repeats.
            jitter = new SplittableRandom(clock.getNanos());
            firstFailedIndex = failed.getIndex();
        }
        long maxDelayNanos = Clock.getExponentialNanos(
                Clock.toNanos(policy.getInitialBackoff()),
                history.failureCount() - 1,
                Clock.toNanos(policy.getMaxBackoff()));
        long delayNanos = maxDelayNanos == 0 ? 0 : jitter.nextLong(maxDelayNanos / 2, maxDelayNanos);
        Attempt retry = attempts.openFurtherAttempt(failed, history);
        deadlines.schedule(delayNanos, () -> due.add(retry));
        announce(retry, Stages.unwrap(error), delayNanos);
        return true;
    }

    void repeatThrottled(Attempt earlier, ThrottleDecision decision, Throwable cause) {
        Attempt retry = attempts.openFurtherAttempt(earlier, earlier.history.withThrottle(decision));
        if (decision.retryDelayNanos() == 0) {
            throttled.add(retry);
        } else {
            deadlines.schedule(decision.retryDelayNanos(), () -> throttled.add(retry));
        }
        long namedDelayNanos = Objects.requireNonNull(earlier.getAttemptClass()).delayNanos();
        announce(retry, cause, Math.max(decision.retryDelayNanos(), namedDelayNanos));
    }

    /** Keeps a retry for later and returns true if one of its limiters is in an outage. */
    boolean tryHold(Attempt retry, @Nullable Limiter jobLimiter) {
        if (retry.history.failureCount() == 0 || retry.isHedged()) {
            return false;
        }
        long delayNanos = Math.max(getHoldNanos(retry, jobLimiter), getHoldNanos(retry, retry.getKeyLimiter()));
        if (delayNanos > 0) {
            Optional<KeyPartition> partition = Optional.ofNullable(retry.partition);
            partition.ifPresent(key -> key.addHeldCount(1));
            deadlines.schedule(Math.min(delayNanos, HOLD_POLL_NANOS), () -> {
                partition.ifPresent(key -> key.addHeldCount(-1));
                held.add(retry);
            });
        }
        return delayNanos > 0;
    }

    @Nullable
    Attempt pollThrottled() {
        return throttled.poll();
    }

    /** Held retries alternate with fresh inputs, whose failures would show a second outage before the retries are used up. */
    @Nullable
    Attempt pollRetry(boolean noFreshInput) {
        if (!due.isEmpty()) {
            return due.remove();
        }
        heldGoesNext = !heldGoesNext && !held.isEmpty();
        return heldGoesNext || noFreshInput ? held.poll() : null;
    }

    private long getHoldNanos(Attempt retry, @Nullable Limiter limiter) {
        return limiter == null
                ? 0
                : limiter.getRetryDelayNanos(policy, retry.history, retry.getIndex() == firstFailedIndex);
    }

    private boolean isRetryable(Throwable error) {
        try {
            return policy.isRetryable(error);
        } catch (Throwable e) {
            job.fail(e);
            return false;
        }
    }

    private void announce(Attempt retry, Throwable cause, long delayNanos) {
        long nowNanos = clock.getNanos();
        Hold longest = longestBackoff;
        if (longest == null || longest.endNanos() <= nowNanos + delayNanos) {
            longestBackoff = new Hold("inputs wait for a retry", clock, nowNanos, nowNanos + delayNanos, cause);
        }
        var event =
                new RetryPolicy.Event(retry.getInput(), cause, retry.history.callCount(), Duration.ofNanos(delayNanos));
        try {
            if (job.canDeliver()) {
                policy.getListener().accept(event);
            }
        } catch (Throwable e) {
            job.fail(e);
        }
    }
}
