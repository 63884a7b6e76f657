package dev.inflight.internal.limit;

import org.jspecify.annotations.Nullable;

/**
 * One input's earlier attempts.
 *
 * @param callCount how many there were
 * @param failureCount how many of them used up an attempt of the retry policy
 * @param throttles null if none was throttled
 */
public record InputHistory(
        int callCount, int failureCount, @Nullable ThrottleHistory throttles) {
    public static final InputHistory EMPTY = new InputHistory(0, 0, null);

    public InputHistory withFailure() {
        return new InputHistory(callCount + 1, failureCount + 1, throttles);
    }

    public InputHistory withThrottle(ThrottleDecision decision) {
        return new InputHistory(callCount + 1, failureCount, decision.history());
    }
}
