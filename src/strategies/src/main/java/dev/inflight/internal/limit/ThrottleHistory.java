package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import org.jspecify.annotations.Nullable;

/**
 * One input's throttles, which show whether the input or the server's load is their cause.
 *
 * <p>A throttle is <em>attributed</em> to its input if, since that input's previous throttle, the server has answered at
 * least twice as many other calls as it has throttled. Only those use up {@code throttledAttempts}, so no input fails for
 * waiting on an exhausted quota.
 *
 * @param counts the controller's and the job's counters after the latest throttle
 * @param attributedCount the throttles that are attributed to the input
 * @param overtakenCount the throttles before which other inputs had been answered
 * @param inputSpecific whether the input is the cause, so that nothing else backs off
 * @param queuesFirst whether the input queues ahead of those that have not been throttled
 * @param longDelay the episode of the latest throttle, if that named a long delay
 * @param unconfirmedCount the long delays in a row that no other input has confirmed, the latest included
 */
public record ThrottleHistory(
        Counts counts,
        int attributedCount,
        int overtakenCount,
        boolean inputSpecific,
        boolean queuesFirst,
        @Nullable LongDelay longDelay,
        int unconfirmedCount) {
    /** {@code throttleCount} leaves out the throttles that were specific to an input. */
    record Counts(Object controller, long answerCount, long throttleCount, long recoveryCount) {
        Counts withThrottle() {
            return new Counts(controller, answerCount, throttleCount + 1, recoveryCount);
        }
    }

    private static final int MIN_INPUT_SPECIFIC_COUNT = 3;

    /** Returns the history after a throttle. {@code counts} does not include that throttle. */
    static ThrottleHistory create(@Nullable ThrottleHistory previous, Counts counts, @Nullable LongDelay longDelay) {
        if (previous == null || !previous.counts.controller.equals(counts.controller)) {
            return new ThrottleHistory(counts.withThrottle(), 1, 0, false, true, longDelay, 1);
        }
        long answerCount = counts.answerCount - previous.counts.answerCount;
        long throttleCount = counts.throttleCount - previous.counts.throttleCount;
        boolean overtaken = answerCount > 0;
        boolean attributed = !previous.isStarved(counts) && 2 * throttleCount <= answerCount;
        // With nothing answered, the throttles of others show that the earlier ones were not about this input either.
        int attributedCount = attributed ? previous.attributedCount + 1 : overtaken ? previous.attributedCount : 1;
        boolean inputSpecific =
                attributed && attributedCount >= MIN_INPUT_SPECIFIC_COUNT && (overtaken || previous.inputSpecific);
        boolean unconfirmed = previous.longDelay != null && !previous.longDelay.hasSeveralInputs();
        return new ThrottleHistory(
                inputSpecific ? counts : counts.withThrottle(),
                attributedCount,
                previous.overtakenCount + (overtaken ? 1 : 0),
                inputSpecific,
                overtaken,
                longDelay,
                unconfirmed ? previous.unconfirmedCount + 1 : 1);
    }

    /** Returns whether the latest throttle is evidence that the server is overloaded. */
    boolean concernsServer() {
        return !inputSpecific && (longDelay == null || longDelay.isConfirmed());
    }

    /** Returns whether only other keys have been served since the latest throttle, which may be taking a common quota. */
    boolean isStarved(Counts later) {
        return later.controller.equals(counts.controller)
                && later.answerCount == counts.answerCount
                && later.recoveryCount != counts.recoveryCount;
    }

    /** Returns the input's own wait. It grows with each repeat, so that a few such inputs do not look like a quota. */
    long getRetryDelayNanos(long namedDelayNanos, long maxIsolatedDelayNanos) {
        int doublingCount = Math.max(attributedCount - 1, overtakenCount);
        if (longDelay != null) {
            return namedDelayNanos;
        }
        if (namedDelayNanos > 0 && attributedCount == 1 && overtakenCount <= 1) {
            // The limit's pause holds the input, which then queues first.
            return 0;
        }
        // If nothing else calls the server, the input's attempts must span the outage timeout.
        boolean isolated = attributedCount > 1 && !queuesFirst && !inputSpecific;
        // Added to the named delay, so that other inputs go first and show whether the server or this input is the
        // cause.
        return namedDelayNanos
                + Clock.getExponentialNanos(
                        OverloadController.INITIAL_PAUSE_NANOS,
                        isolated ? doublingCount + 1 : doublingCount,
                        isolated ? maxIsolatedDelayNanos : OverloadController.MAX_PAUSE_NANOS);
    }
}
