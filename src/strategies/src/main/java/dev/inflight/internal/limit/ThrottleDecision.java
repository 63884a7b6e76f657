package dev.inflight.internal.limit;

import dev.inflight.ThrottledException;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a throttled input, and the history that the next decision on it needs.
 *
 * @param retryDelayNanos how long the input waits before it queues again
 * @param terminalError what the input fails with, or null if it is tried again
 * @param limitFailed whether every waiter of the limit fails too
 * @param inputSpecific whether the input is the cause, so that nothing else backs off
 * @param goesFirst whether it queues ahead of inputs that have not been throttled
 * @param blameCount how many of the input's throttles are attributed to it
 * @param passedOverCount how many of them came after others had been served since the one before
 * @param classifier whose counters the last two components are
 */
public record ThrottleDecision(
        long retryDelayNanos,
        @Nullable ThrottledException terminalError,
        boolean limitFailed,
        boolean inputSpecific,
        boolean goesFirst,
        int blameCount,
        int passedOverCount,
        Object classifier,
        long servedCount,
        long throttleCount) {}
