package dev.inflight.internal.adaptive;

import dev.inflight.spi.AttemptStatus;
import java.util.concurrent.TimeUnit;

/**
 * Finds a limit that the user does not know. {@link LatencyLimitEstimator} learns a concurrency from latency, {@link
 * DropController} learns a concurrency and a rate from dropped (throttled, failed or timed-out) attempts, and the
 * lowest applies. Both follow two rules: a reduction that does not improve its signal is undone, and every estimate is
 * retested. They count in round trips and calls, so fast and slow servers are treated alike.
 *
 * <p>This class adds the mean round trip, and paces the starts that fill a raised limit, because a burst would exceed a
 * rate limit and be mistaken for a concurrency limit. The caller's lock guards all state of this package.
 */
public final class AdaptiveLimitAlgorithm implements LimitAlgorithm {
    /** Free slots are filled at this multiple of the rate that the limit sustains. */
    private static final double FILL_RATE_FACTOR = 1.5;
    /** A probe needs the next slot at barely more than the cap's rate, so that a rate limit does not fail it. */
    private static final double PROBE_RATE_FACTOR = 1.05;

    private static final double MAX_FILL_ROUND_TRIPS = 3;
    private static final double MAX_SPACING_NANOS = (double) TimeUnit.DAYS.toNanos(1);
    private static final int MIN_DROP_RUN_LENGTH = 4;
    private static final int MIN_AVERAGED_COUNT = 16;

    private final LatencyLimitEstimator latency = new LatencyLimitEstimator();
    private final DropController drops = new DropController();

    private long startCount;
    private long successCount;
    /** The excess of drops over accepted attempts, in the order of their starts, since drops return sooner. */
    private long dropRunLength;

    private long dropRunStartSequence;
    private long lastDroppedSequence = -1;
    private double roundTripNanos;
    private int previousLimit;
    private double fillEndNanos = Double.NEGATIVE_INFINITY;
    private double fillSpacingNanos;

    @Override
    public int getConcurrencyLimit() {
        return Math.min(latency.getLimit(), drops.getLimit());
    }

    @Override
    public double getRatePerNano() {
        return drops.getRatePerNano();
    }

    @Override
    public long getSpacingNanos(long weight) {
        double minSpacingNanos = Math.max(fillSpacingNanos, getDropRunSpacingNanos());
        return (long) Math.min(MAX_SPACING_NANOS, Math.max(minSpacingNanos, Math.max(1, weight) / getRatePerNano()));
    }

    /** Fast failures free their slots at once, so a run of them slows the starts, down to one per round trip. */
    private double getDropRunSpacingNanos() {
        if (dropRunLength < MIN_DROP_RUN_LENGTH) {
            return 0;
        }
        double slowdown = Math.pow(2, (double) (dropRunLength - MIN_DROP_RUN_LENGTH));
        return roundTripNanos * Math.min(1, slowdown / getConcurrencyLimit());
    }

    @Override
    public Sample onStart(long nowNanos, int inFlight, long weight) {
        Sample sample = new Sample(nowNanos, inFlight, Math.max(1, weight), startCount++);
        boolean resumes = drops.isOverloaded();
        drops.onStart(sample, roundTripNanos);
        latency.onStart(sample, roundTripNanos);

        int limit = getConcurrencyLimit();
        if (resumes || limit > previousLimit) {
            fillEndNanos = nowNanos + MAX_FILL_ROUND_TRIPS * roundTripNanos;
        }
        previousLimit = limit;
        boolean probes = drops.isProbingConcurrency();
        if (inFlight >= limit && !probes) {
            fillEndNanos = Double.NEGATIVE_INFINITY;
        }
        double startsPerRoundTrip = probes ? PROBE_RATE_FACTOR * Math.max(1, limit - 1) : FILL_RATE_FACTOR * limit;
        fillSpacingNanos = nowNanos < fillEndNanos ? roundTripNanos / startsPerRoundTrip : 0;
        return sample;
    }

    @Override
    public void onEnd(Sample sample, AttemptStatus status, long nowNanos, long pauseEndNanos) {
        switch (status) {
            case SUCCEEDED -> {
                long averagedCount = Math.min(++successCount, Math.max(MIN_AVERAGED_COUNT, sample.inFlight));
                roundTripNanos += (Math.max(1, nowNanos - sample.startNanos) - roundTripNanos) / averagedCount;
                dropRunLength = sample.sequence > dropRunStartSequence ? 0 : dropRunLength;
                drops.onSuccess(sample, nowNanos);
            }
            case THROTTLED, FAILED, TIMED_OUT -> {
                extendDropRun(sample.sequence);
                drops.onDrop(sample, nowNanos, pauseEndNanos, roundTripNanos);
            }
            case IGNORED, UNUSED -> {}
        }
        latency.onEnd(sample, status == AttemptStatus.SUCCEEDED, nowNanos);
    }

    private void extendDropRun(long sequence) {
        long skippedCount = Math.max(0, sequence - lastDroppedSequence - 1);
        lastDroppedSequence = Math.max(lastDroppedSequence, sequence);
        dropRunLength = Math.max(0, dropRunLength - skippedCount) + 1;
        if (dropRunLength == 1) {
            dropRunStartSequence = sequence;
        }
    }
}
