package dev.inflight.internal.limit;

import org.jspecify.annotations.Nullable;

/**
 * What becomes of a throttled input.
 *
 * @param retryDelayNanos how long it waits before it queues again
 * @param inputFailure what it fails with, or null if it runs again
 * @param limitFailure set if the library has given up on the server of the whole job
 */
public record ThrottleDecision(
        long retryDelayNanos,
        @Nullable Throwable inputFailure,
        @Nullable Throwable limitFailure,
        ThrottleHistory history) {
    ThrottleDecision withLimitFailure(Throwable failure) {
        return new ThrottleDecision(retryDelayNanos, inputFailure, failure, history);
    }
}
