package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended, for the limiters whose permits it holds.
 *
 * @param error the user's exception, unwrapped
 * @param scope holds what the operation's wrappers have reported
 * @param history of its input, before this attempt
 * @param key stands for its key in a job with {@code perKey}
 * @param recoveryCount how many inputs of its job have succeeded after throttling, whatever their key
 */
public record AttemptResult(
        AttemptClass attemptClass,
        @Nullable Throwable error,
        @Nullable AttemptScope scope,
        RetryPolicy policy,
        InputHistory history,
        @Nullable Object key,
        long recoveryCount) {
    /** A longer {@code Retry-After} pauses a limit only once another input has confirmed it. */
    private static final Duration MAX_UNCONFIRMED_DELAY = Duration.ofMinutes(1);

    public AttemptResult withClass(AttemptClass other) {
        return new AttemptResult(other, error, scope, policy, history, key, recoveryCount);
    }

    /** Returns whether the server named a delay that one response alone must not impose on other inputs. */
    public boolean hasLongDelay() {
        return attemptClass.isThrottled()
                && (attemptClass.delayNanos() > MAX_UNCONFIRMED_DELAY.toNanos() || exceedsMaxRetryAfter());
    }

    /** Returns what a provider or an algorithm is told. Only the primary limiter hears of throttles and timeouts. */
    AttemptStatus getStatus(boolean primary) {
        return switch (attemptClass.kind()) {
            case SUCCESS, PERMANENT -> AttemptStatus.SUCCEEDED;
            case RETRYABLE -> AttemptStatus.FAILED;
            case TIMED_OUT -> primary ? AttemptStatus.TIMED_OUT : AttemptStatus.IGNORED;
            case THROTTLED, UNAVAILABLE -> primary ? AttemptStatus.THROTTLED : AttemptStatus.IGNORED;
            case ABANDONED -> AttemptStatus.IGNORED;
        };
    }

    /** A call that fails keeps its estimated weight. */
    AttemptReport createReport(AttemptStatus status, long pauseNanos, boolean primary) {
        return new AttemptReport(
                status,
                pauseNanos,
                scope == null || error != null ? AttemptReport.UNKNOWN : scope.getActualWeight(),
                scope == null || !primary ? List.of() : scope.getQuotas());
    }

    boolean isPlainSuccess() {
        return error == null
                && (scope == null || (scope.getQuotas().isEmpty() && scope.getMalformedHeaderCount() == 0));
    }

    boolean exceedsMaxRetryAfter() {
        return attemptClass.delayNanos() > Clock.toNanos(policy.getMaxRetryAfter());
    }
}
