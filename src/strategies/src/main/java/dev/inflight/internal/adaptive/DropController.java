package dev.inflight.internal.adaptive;

import org.jspecify.annotations.Nullable;

/**
 * Learns a concurrency cap and a rate from drops. A <em>cycle</em> is the attempts from one overload to the next.
 *
 * <ul>
 *   <li>An overload at the cycle's peak concurrency, or during a probe of the cap, reduces the cap.
 *   <li>One that does not confirm a cap reduces the rate, unless it is the first: the goodput is a bound only between two.
 *   <li>An overload lasts for a round trip, and until the server accepts attempts again, so an outage counts once.
 *   <li>If overloads continue at the reduced load, the load is not their cause. The reductions are undone, and {@link
 *       OverloadDetector} ignores that ratio of drops.
 * </ul>
 */
final class DropController {
    private static final int MAX_INEFFECTIVE_REDUCTIONS = 2;
    private static final double DROP_COST_ROUND_TRIPS = 0.25;
    /** Deepens a repeated reduction, so that a real limit cannot survive it and pass for background. */
    private static final double INEFFECTIVE_REDUCTION_FACTOR = 0.75;

    private static final int AVERAGED_WEIGHT_COUNT = 32;

    private final OverloadDetector detector = new OverloadDetector();
    private final ConcurrencyCapEstimator cap = new ConcurrencyCapEstimator();
    private final RateEstimator rate = new RateEstimator();

    private Cycle cycle = new Cycle(0, 0);
    /** The cycle whose overload reduces the rate. Its goodput is final only when the server accepts attempts again. */
    private @Nullable Cycle rateLimitedCycle;
    /** The first drop of those that the detector has not yet confirmed or dismissed. */
    private @Nullable Sample firstDrop;

    private double meanWeight = 1;
    private double recoveryEndNanos = Double.NEGATIVE_INFINITY;
    private long knownPauseEndNanos;
    private boolean overloadReducedCap;
    private boolean cycleBeganAtRateLimit;
    private double previousCostNanos = Double.POSITIVE_INFINITY;
    private int ineffectiveReductionCount;
    private long ineffectiveAttemptCount;
    private long ineffectiveDropCount;

    private static final class Cycle {
        final long firstSequence;
        /** Moved forward by pauses that background drops cause. */
        long startNanos;

        double acceptedWeight;
        long startCount;
        long successCount;
        long dropCount;
        long startCountAfterRecovery;
        long dropCountAfterRecovery;
        int peakInFlight;
        boolean ended;
        long endNanos;
        /** The cost of the overload that began it, which bounds that of the next, in case that one is an outage. */
        double maxCostNanos;

        Cycle(long firstSequence, long startNanos) {
            this.firstSequence = firstSequence;
            this.startNanos = startNanos;
        }

        double getGoodput(long nowNanos) {
            return acceptedWeight / Math.max(1, nowNanos - startNanos);
        }
    }

    int getLimit() {
        return cap.getLimit();
    }

    double getRatePerNano() {
        return rate.getRatePerNano();
    }

    /** Returns whether nothing has started since the last overload. */
    boolean isOverloaded() {
        return cycle.ended;
    }

    boolean isProbingConcurrency() {
        return cap.isProbing();
    }

    void onStart(Sample sample, double roundTripNanos) {
        long nowNanos = sample.startNanos;
        if (cycle.ended || sample.sequence == 0) {
            Cycle limited = rateLimitedCycle;
            if (limited != null) {
                previousCostNanos = nowNanos - limited.endNanos + roundTripNanos;
                // The server's remainder, of up to one call, may have differed between the two overloads.
                double goodput =
                        limited.getGoodput(nowNanos) * limited.acceptedWeight / (limited.acceptedWeight + meanWeight);
                rate.restart(
                        goodput * Math.pow(INEFFECTIVE_REDUCTION_FACTOR, Math.max(0, ineffectiveReductionCount - 1)),
                        nowNanos,
                        Math.min(previousCostNanos, limited.maxCostNanos));
            }
            cycle = new Cycle(sample.sequence, nowNanos);
        }
        meanWeight += (sample.weight - meanWeight) / Math.min(AVERAGED_WEIGHT_COUNT, sample.sequence + 1);
        cycle.startCount++;
        cycle.startCountAfterRecovery += nowNanos < recoveryEndNanos ? 0 : 1;
        cycle.acceptedWeight += sample.weight;
        sample.isPeak = sample.inFlight > cycle.peakInFlight;
        cycle.peakInFlight = Math.max(cycle.peakInFlight, sample.inFlight);
        rate.onStart(nowNanos, roundTripNanos);
    }

    void onSuccess(Sample sample, long nowNanos) {
        detector.onSuccess();
        if (!cycle.ended && sample.sequence >= cycle.firstSequence) {
            cycle.successCount++;
            cap.onSuccess(sample, nowNanos);
        }
    }

    void onDrop(Sample sample, long nowNanos, long pauseEndNanos, double roundTripNanos) {
        long addedPauseNanos = Math.max(0, pauseEndNanos - Math.max(nowNanos, knownPauseEndNanos));
        knownPauseEndNanos = pauseEndNanos;
        if (sample.sequence < cycle.firstSequence) {
            return;
        }
        cycle.acceptedWeight -= sample.weight;
        cycle.dropCount++;
        if (cycle.ended || sample.startNanos < recoveryEndNanos) {
            return;
        }
        cycle.dropCountAfterRecovery++;
        if (roundTripNanos == 0 || (cycle.successCount == 0 && 2 * cycle.dropCount >= cycle.startCount)) {
            onContinuedOverload();
            endCycle(nowNanos, roundTripNanos);
            return;
        }
        Sample first = detector.isQuiet() || firstDrop == null ? sample : firstDrop;
        firstDrop = first;
        if ((cap.isConfirmed() && cap.isExceededBy(sample)) || detector.recordDrop()) {
            endCycle(nowNanos, roundTripNanos);
            cycle.maxCostNanos = previousCostNanos;
            previousCostNanos = addedPauseNanos + DROP_COST_ROUND_TRIPS * roundTripNanos;
            onOverload(first, sample, addedPauseNanos > 0, roundTripNanos);
        } else {
            // A hold exists to keep drops rare, so it need not outlast drops that occur anyway.
            cycle.startNanos += addedPauseNanos;
            rate.shortenHold();
            cap.shortenHold();
        }
    }

    /** Nothing is accepted, as under an exhausted quota. A concurrency cap would not cause that. */
    private void onContinuedOverload() {
        if (overloadReducedCap) {
            cap.reset();
            cycleBeganAtRateLimit = true;
        }
    }

    private void endCycle(long nowNanos, double roundTripNanos) {
        cycle.ended = true;
        cycle.endNanos = nowNanos;
        recoveryEndNanos = nowNanos + roundTripNanos;
    }

    private void onOverload(Sample first, Sample last, boolean paused, double roundTripNanos) {
        rateLimitedCycle = null;
        overloadReducedCap = false;
        boolean exceedsCap = cap.isExceededBy(last);
        if (rate.isLimiting() ? rate.isBelowKnownGoodput() : !exceedsCap) {
            ineffectiveAttemptCount += cycle.startCountAfterRecovery;
            ineffectiveDropCount += cycle.dropCountAfterRecovery;
            if (++ineffectiveReductionCount > MAX_INEFFECTIVE_REDUCTIONS) {
                undoReductions();
                return;
            }
        } else if (rate.isProbing()) {
            resetIneffectiveCounts();
        } else if (rate.isLimiting() && ineffectiveReductionCount > 0) {
            ineffectiveReductionCount--;
        }
        if (exceedsCap || (first.isPeak && first.inFlight > 1)) {
            overloadReducedCap = true;
            Sample dropped = exceedsCap && !cap.isExceededBy(first) ? last : first;
            cap.reduce(dropped.inFlight, cycle.endNanos, Math.min(previousCostNanos, cycle.maxCostNanos));
            if (cap.isConfirmed()) {
                rate.reset();
                cycleBeganAtRateLimit = false;
                resetIneffectiveCounts();
                return;
            }
        }
        if (cycleBeganAtRateLimit) {
            double ratePerSlot = meanWeight / roundTripNanos;
            double unpacedRate = Math.clamp(
                    cycle.getGoodput(last.startNanos),
                    last.inFlight * ratePerSlot,
                    2 * cycle.peakInFlight * ratePerSlot);
            rate.onOverload(rate.isLimiting() ? rate.getRatePerNano() : unpacedRate, paused);
            rateLimitedCycle = cycle;
        }
        cycleBeganAtRateLimit = true;
    }

    private void undoReductions() {
        detector.setBackground(ineffectiveDropCount, ineffectiveAttemptCount);
        resetIneffectiveCounts();
        rate.reset();
        if (!cap.isConfirmed()) {
            cap.reset();
        }
    }

    private void resetIneffectiveCounts() {
        ineffectiveReductionCount = 0;
        ineffectiveAttemptCount = 0;
        ineffectiveDropCount = 0;
    }
}
