package dev.inflight.internal.limit;

import dev.inflight.internal.adaptive.AdaptiveLimitAlgorithm;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.quota.RateWindow;

/** Applies an {@link AdaptiveLimitAlgorithm}'s concurrency and spacing to the grants of one limit. The limiter's lock guards it. */
final class AdaptivePacer {
    private final AdaptiveLimitAlgorithm algorithm = new AdaptiveLimitAlgorithm();

    // The spacing counts from the latest grant.
    private long lastGrantNanos = -Clock.MAX_DURATION_NANOS;
    private long lastGrantWeight;

    AdaptiveLimitAlgorithm getAlgorithm() {
        return algorithm;
    }

    boolean spacesStarts() {
        return algorithm.getSpacingNanos(lastGrantWeight) > 0;
    }

    long getReadyNanos(int inFlight) {
        return inFlight >= algorithm.getConcurrencyLimit()
                ? Clock.NEVER
                : lastGrantNanos + algorithm.getSpacingNanos(lastGrantWeight);
    }

    void onGrant(long weight, long nowNanos, long pauseEndNanos) {
        long spacingNanos = algorithm.getSpacingNanos(lastGrantWeight);
        long dueNanos = Math.max(lastGrantNanos + spacingNanos, pauseEndNanos);
        // A late timer must not lower the rate.
        boolean catchesUp = spacingNanos > 0 && nowNanos - dueNanos <= RateWindow.MAX_CATCH_UP_NANOS;
        lastGrantNanos = catchesUp ? dueNanos : nowNanos;
        lastGrantWeight = weight;
    }

    void refund(long weight) {
        lastGrantNanos -= algorithm.getSpacingNanos(weight);
    }
}
