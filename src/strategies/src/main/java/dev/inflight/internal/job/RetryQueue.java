package dev.inflight.internal.job;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.Clock;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A job's inputs that wait for another attempt, after throttling or a failure. Only the job's owner calls it. */
final class RetryQueue {
    /** Bounds the memory of an outage. Beyond it, fresh inputs no longer probe. */
    private static final int MAX_HELD_COUNT = 100_000;

    private final RetryPolicy policy;
    private final Clock clock;
    private final DeadlineQueue deadlines;
    private final OutageDetector outages;
    private final Queue<Attempt> throttled = new ArrayDeque<>(1);
    private final Queue<Attempt> due = new ArrayDeque<>(1);
    /** Retries that came due during an outage. */
    private final Queue<Attempt> held = new ArrayDeque<>(1);

    private @Nullable SplittableRandom jitter;
    /** While nothing has succeeded, the first input to fail is not held, so that a hopeless {@code map} fails soon. */
    private long firstFailedIndex = -1;

    private boolean heldGoesNext;
    /** Keeps a job in which nothing has failed from reading the queues. */
    private boolean used;

    RetryQueue(RetryPolicy policy, Clock clock, DeadlineQueue deadlines) {
        this.policy = policy;
        this.clock = clock;
        this.deadlines = deadlines;
        outages = new OutageDetector(policy, clock);
    }

    OutageDetector getOutageDetector() {
        return outages;
    }

    /** Returns whether there is no retry to select and no outage. */
    boolean isIdle() {
        return !used || (throttled.isEmpty() && due.isEmpty() && held.isEmpty() && !outages.isOutage());
    }

    /** Notes a failure that the policy retries, and returns whether its input has an attempt left. */
    boolean onFailure(Attempt failed) {
        used = true;
        Admission admission = failed.getAdmission();
        int earlierFailureCount = admission.getFailureCount();
        boolean wasOutage = outages.isOutage();
        outages.onFailure(admission.sequence, earlierFailureCount == 0);
        OutageDetector keyOutages = admission.getKeyOutageDetector();
        if (keyOutages != null) {
            keyOutages.onFailure(admission.keySequence, earlierFailureCount == 0);
        }
        if (firstFailedIndex < 0) {
            firstFailedIndex = failed.index;
        }
        if (!wasOutage && outages.isOutage()) {
            for (int count = due.size(); count > 0; count--) {
                addDue(due.remove());
            }
        }
        return earlierFailureCount + 1 < policy.getAttempts();
    }

    void addAfterFailure(Attempt retry, int failureCount) {
        if (jitter == null) {
            // Seeded by the time, so that a run on a simulated clock repeats.
            jitter = new SplittableRandom(clock.getNanos());
        }
        long maxDelayNanos = Clock.getExponentialNanos(
                Clock.toNanos(policy.getInitialBackoff()), failureCount - 1, Clock.toNanos(policy.getMaxBackoff()));
        deadlines.addBackoff(retry, maxDelayNanos == 0 ? 0 : jitter.nextLong(maxDelayNanos / 2, maxDelayNanos));
    }

    void addAfterThrottle(Attempt retry, long delayNanos) {
        used = true;
        if (delayNanos == 0) {
            throttled.add(retry);
        } else {
            deadlines.addBackoff(retry, delayNanos);
        }
    }

    void addDue(Attempt retry) {
        if (retry.getAdmission().getFailureCount() == 0) {
            throttled.add(retry);
        } else if (outages.holdsRetries() && (outages.hasSucceeded() || retry.index != firstFailedIndex)) {
            held.add(retry);
        } else {
            due.add(retry);
        }
    }

    @Nullable
    Attempt pollThrottled() {
        return throttled.poll();
    }

    @Nullable
    Attempt pollDue() {
        return due.poll();
    }

    @Nullable
    Attempt pollHeld() {
        return held.poll();
    }

    boolean hasHeld() {
        return !held.isEmpty();
    }

    boolean allowsFreshInput() {
        return held.size() < MAX_HELD_COUNT;
    }

    /** Held retries alternate with fresh inputs, whose failures would show a second outage before the retries are used up. */
    boolean isHeldNext() {
        heldGoesNext = !heldGoesNext && hasHeld();
        return heldGoesNext;
    }
}
