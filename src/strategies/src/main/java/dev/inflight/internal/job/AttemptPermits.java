package dev.inflight.internal.job;

import dev.inflight.internal.limit.AttemptResult;
import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.limit.LimitPermit;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.ThrottleDecision;
import dev.inflight.internal.operation.AttemptScope;
import org.jspecify.annotations.Nullable;

/**
 * The permits of one attempt that has started, of its key and of its job, and the report to their limiters. The thread that
 * completes the stage releases those of shared limits, so a busy owner keeps none. The owner releases the job's own.
 */
final class AttemptPermits {
    private final @Nullable AttemptScope scope;
    private @Nullable LimitPermit keyPermit;
    private @Nullable LimitPermit permit;
    /** Set by the owner before it cancels the stage, whose own result then does not count. */
    private volatile @Nullable Throwable cancelCause;

    private @Nullable ThrottleDecision throttleDecision;

    AttemptPermits(@Nullable LimitPermit keyPermit, @Nullable LimitPermit permit, @Nullable AttemptScope scope) {
        this.keyPermit = keyPermit;
        this.permit = permit;
        this.scope = scope;
    }

    @Nullable
    AttemptScope getScope() {
        return scope;
    }

    @Nullable
    Throwable getCancelCause() {
        return cancelCause;
    }

    void markCancelled(Throwable cause) {
        cancelCause = cause;
    }

    /** Returns what becomes of the input, if the attempt was throttled. */
    @Nullable
    ThrottleDecision getThrottleDecision() {
        return throttleDecision;
    }

    void markStarted(InputHistory history) {
        if (keyPermit != null) {
            keyPermit.markStarted(history);
        }
        if (permit != null) {
            permit.markStarted(history);
        }
    }

    /** Releases the permit of {@code keyLimiter}, which may have been created after the attempt had started. */
    void releaseKeyPermit(Limiter keyLimiter, AttemptResult result, boolean primary) {
        release(keyPermit == null ? keyLimiter.createInitialPermit() : keyPermit, result, primary);
        keyPermit = null;
    }

    /** Like {@link #releaseKeyPermit}, for the limiter of the whole job. */
    void releaseJobPermit(Limiter limiter, AttemptResult result, boolean primary) {
        release(permit == null ? limiter.createInitialPermit() : permit, result, primary);
        permit = null;
    }

    private void release(LimitPermit held, AttemptResult result, boolean primary) {
        ThrottleDecision decision = held.release(result, primary);
        throttleDecision = decision == null ? throttleDecision : decision;
    }
}
