package dev.inflight.internal.adaptive;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.AttemptStatus;
import java.util.concurrent.TimeUnit;

/**
 * Finds a limit that the user does not know. {@link LatencyLimitEstimator} learns a concurrency from latency, {@link
 * DropController} learns a concurrency and a rate from dropped (throttled, failed or timed-out) attempts, and the
 * lowest applies. Both follow two rules: a reduction that does not improve its signal is undone, and every estimate is
 * retested. They count in round trips and calls, so fast and slow servers are treated alike.
 *
 * <p>The constants of this package come from a search on the generated servers with seeds under 2,000. It holds no permits
 * and reads no clock, and the caller's lock guards its state.
 */
public final class AdaptiveLimitAlgorithm {
    private static final double MAX_SPACING_NANOS = (double) TimeUnit.DAYS.toNanos(1);
    private static final int MIN_AVERAGED_COUNT = 56;
    /** A faster response may have come from a cache, which frees no slot of the server. */
    private static final double MIN_SLOT_ROUND_TRIPS = 0.2;

    private static final double FAILURE_SMOOTHING = 0.015;
    private static final double RETRY_SMOOTHING = 0.12;
    private static final double MIN_RETRY_FAILURE_RATIO = 0.85;
    private static final double DOUBTFUL_RETRY_FAILURE_RATIO = 0.4;
    private static final double MAX_INPUT_FAILURE_RATIO = 0.4;

    private final LatencyLimitEstimator latency = new LatencyLimitEstimator();
    private final DropController drops = new DropController();
    private final FillPacer pacer = new FillPacer();

    // The spacing counts from the latest grant.
    private long lastGrantNanos = -Clock.MAX_DURATION_NANOS;
    private long lastGrantWeight;
    private long startCount;
    private long successCount;
    private boolean slotFreed;
    private double roundTripNanos;
    private double meanRootLatency = 1;
    private double failureRatio;
    private double retryFailureRatio = 0.7;

    public int getConcurrencyLimit() {
        return Math.min(latency.getLimit(), drops.getLimit());
    }

    /** Returns the rate in weight per nanosecond, or infinity. */
    public double getRatePerNano() {
        return drops.getRatePerNano();
    }

    public boolean spacesStarts() {
        return getSpacingNanos(lastGrantWeight) > 0;
    }

    public long getReadyNanos(int inFlight) {
        return inFlight >= getConcurrencyLimit() ? Clock.NEVER : lastGrantNanos + getSpacingNanos(lastGrantWeight);
    }

    public void onGrant(long weight, long nowNanos, long pauseEndNanos) {
        long dueNanos = Math.max(lastGrantNanos + getSpacingNanos(lastGrantWeight), pauseEndNanos);
        // A late timer must not lower the rate.
        lastGrantNanos = spacesStarts() && nowNanos - dueNanos <= Clock.MAX_CATCH_UP_NANOS ? dueNanos : nowNanos;
        lastGrantWeight = weight;
    }

    /** Undoes a grant that led to no start. */
    public void refund(long weight) {
        lastGrantNanos -= getSpacingNanos(weight);
    }

    /** Returns the minimum time between a start of this weight and the next start, or 0. */
    long getSpacingNanos(long weight) {
        double minSpacingNanos = roundTripNanos * pacer.getSpacingRoundTrips();
        return (long) Math.min(MAX_SPACING_NANOS, Math.max(minSpacingNanos, Math.max(1, weight) / getRatePerNano()));
    }

    /** Notes a start, which {@code inFlight} includes. */
    public Sample onStart(long nowNanos, int inFlight, long weight) {
        Sample sample = new Sample(nowNanos, inFlight, Math.max(1, weight), startCount++, slotFreed);
        slotFreed = false;
        drops.onStart(sample, roundTripNanos);
        latency.onStart(sample, getSlowRoundTripNanos());
        pacer.onStart(sample, getConcurrencyLimit(), drops.getState(), roundTripNanos);
        return sample;
    }

    /**
     * Notes an end.
     *
     * @param isRetry whether an earlier attempt of the same input has failed
     * @param pauseEndNanos the end of the latest pause, which this attempt has already moved
     */
    public void onEnd(Sample sample, AttemptStatus status, boolean isRetry, long nowNanos, long pauseEndNanos) {
        boolean failed = status == AttemptStatus.FAILED || status == AttemptStatus.TIMED_OUT;
        boolean causedByInput = (failed || status == AttemptStatus.SUCCEEDED) && attributeToInput(failed, isRetry);
        if (status == AttemptStatus.SUCCEEDED) {
            recordLatency((double) Math.max(1, nowNanos - sample.startNanos()), sample.inFlight());
            drops.onSuccess(sample, nowNanos, roundTripNanos);
        } else if (status == AttemptStatus.THROTTLED || (failed && !causedByInput)) {
            drops.onDrop(sample, !failed, nowNanos, pauseEndNanos, roundTripNanos);
        }
        latency.onEnd(sample, status, nowNanos, getSlowRoundTripNanos());
    }

    /** Records an outcome, and returns whether a failure is due to its input: retries fail far more often than first attempts. */
    private boolean attributeToInput(boolean failed, boolean isRetry) {
        if (isRetry) {
            retryFailureRatio += RETRY_SMOOTHING * ((failed ? 1 : 0) - retryFailureRatio);
        } else {
            failureRatio += FAILURE_SMOOTHING * ((failed ? 1 : 0) - failureRatio);
        }
        return failureRatio < MAX_INPUT_FAILURE_RATIO
                && retryFailureRatio > (isRetry ? DOUBTFUL_RETRY_FAILURE_RATIO : MIN_RETRY_FAILURE_RATIO);
    }

    private void recordLatency(double latencyNanos, int inFlight) {
        slotFreed |= latencyNanos > MIN_SLOT_ROUND_TRIPS * roundTripNanos;
        long averagedCount = Math.min(++successCount, Math.max(MIN_AVERAGED_COUNT, inFlight));
        roundTripNanos += (latencyNanos - roundTripNanos) / averagedCount;
        meanRootLatency += (Math.sqrt(latencyNanos) - meanRootLatency) / averagedCount;
    }

    /** Returns about the mean latency or, in a mix of very fast and slow calls, that of the slow ones, which hold the slots. */
    private double getSlowRoundTripNanos() {
        return Math.pow(roundTripNanos / meanRootLatency, 2);
    }
}
