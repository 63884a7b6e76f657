package dev.inflight.internal.adaptive;

/**
 * Learns a concurrency cap and a rate from drops. An <em>overload</em> begins when an {@link OverloadDetector} says so, and
 * ends when an attempt that started after that succeeds. So an outage or a run of failing inputs counts once.
 *
 * <ul>
 *   <li>Each overload sets the cap, if a cap explains its drops.
 *   <li>From the second on it also sets the rate, unless it confirms a cap.
 *   <li>If the goodput keeps falling from one overload to the next, the load is not their cause. The reductions are undone,
 *       and the detector tolerates more drops.
 * </ul>
 */
final class DropController {
    private static final double THROTTLE_THRESHOLD = 1.5;
    private static final double THROTTLE_EXCESS_RATIO = 0.03;
    private static final double FAILURE_THRESHOLD = 4;
    private static final double FAILURE_EXCESS_RATIO = 0.08;
    private static final int MIN_INEFFECTIVE_ATTEMPT_COUNT = 30;
    private static final double INEFFECTIVE_GOODPUT_RATIO = 0.7;
    private static final double DROP_COST_ROUND_TRIPS = 0.26;
    private static final double IDLE_ROUND_TRIPS = 0.6;
    /** A slower drop may have held a slot of the server, which its replacement then lacks. */
    private static final double MAX_REJECTION_ROUND_TRIPS = 0.5;

    private static final int AVERAGED_WEIGHT_COUNT = 32;

    enum State {
        NEVER_OVERLOADED,
        OVERLOADED,
        PROBING_CAP,
        STEADY
    }

    private final OverloadDetector throttles = new OverloadDetector(THROTTLE_THRESHOLD, THROTTLE_EXCESS_RATIO);
    private final OverloadDetector failures = new OverloadDetector(FAILURE_THRESHOLD, FAILURE_EXCESS_RATIO);
    private final ConcurrencyCapEstimator cap = new ConcurrencyCapEstimator();
    private final RateEstimator rate = new RateEstimator();

    private Sample lastStart = new Sample(0, 0, 0, -1, false);
    private int firstImpliedCap;
    private double meanWeight;
    private long pauseEndNanos;

    private boolean overloaded;
    /** The first attempt after the latest overload began; once it has ended, the first after its end. */
    private long boundarySequence;

    private long overloadStartNanos;
    private boolean nextOverloadSetsRate;
    /** Bounds the cost of the next overload, in case that one is an outage. */
    private double previousCostNanos = Double.POSITIVE_INFINITY;

    // The best goodput at an overload during a hold of the rate, and the attempts since.
    private double bestGoodput;
    private long ineffectiveAttemptCount;

    int getLimit() {
        return cap.getLimit();
    }

    double getRatePerNano() {
        return rate.getRatePerNano();
    }

    State getState() {
        if (overloaded) {
            return State.OVERLOADED;
        }
        return boundarySequence == 0 ? State.NEVER_OVERLOADED : cap.isProbing() ? State.PROBING_CAP : State.STEADY;
    }

    void onStart(Sample sample, double roundTripNanos) {
        double gapNanos = sample.sequence() == 0 ? 0 : (double) (sample.startNanos() - lastStart.startNanos());
        if (sample.inFlight() == 1) {
            // Time without demand says nothing of the server's rate.
            double heldNanos =
                    Math.max(0, pauseEndNanos - lastStart.startNanos()) + lastStart.weight() / getRatePerNano();
            gapNanos = Math.min(gapNanos, heldNanos + IDLE_ROUND_TRIPS * roundTripNanos);
        }
        lastStart = sample;
        meanWeight += (sample.weight() - meanWeight) / Math.min(AVERAGED_WEIGHT_COUNT, sample.sequence() + 1);
        ineffectiveAttemptCount += overloaded ? 0 : 1;
        rate.record((double) sample.weight(), gapNanos);
        if (rate.isLimiting() && overloaded) {
            rate.reduceToGoodput();
        } else if (rate.isLimiting()) {
            rate.advance(gapNanos, roundTripNanos);
        }
    }

    void onSuccess(Sample sample, long nowNanos, double roundTripNanos) {
        throttles.onSuccess();
        failures.onSuccess();
        measureBackground(sample, false);
        cap.onSuccess(sample, nowNanos);
        if (overloaded && sample.sequence() >= boundarySequence) {
            endOverload(nowNanos, roundTripNanos);
        }
    }

    void onDrop(Sample sample, boolean throttled, long nowNanos, long newPauseEndNanos, double roundTripNanos) {
        long addedPauseNanos = Math.max(0, newPauseEndNanos - Math.max(nowNanos, pauseEndNanos));
        pauseEndNanos = newPauseEndNanos;
        rate.record((double) -sample.weight(), 0);
        boolean rejected = nowNanos - sample.startNanos() < MAX_REJECTION_ROUND_TRIPS * roundTripNanos;
        int impliedCap = rejected && sample.isReplacement() ? 0 : sample.inFlight() - 1;
        if (overloaded) {
            cap.onDrop(impliedCap);
            // Drops that go on must slow the starts, even if the rate is not kept.
            if (sample.sequence() >= boundarySequence && !rate.isLimiting() && !(throttled && cap.hasCandidate())) {
                reduceRate(sample, true, roundTripNanos);
            }
        } else if (sample.sequence() >= boundarySequence && roundTripNanos > 0) {
            OverloadDetector detector = throttled ? throttles : failures;
            // The later drops of an overload follow a drop, so only the first can be a replacement.
            firstImpliedCap = detector.isQuiet() || cap.isConfirmedBelow(sample) ? impliedCap : firstImpliedCap;
            if (detector.recordDrop(addedPauseNanos > 0 || cap.isConfirmedBelow(sample) || rate.isConfirmed())) {
                overloadStartNanos = nowNanos;
                beginOverload(sample, detector, addedPauseNanos > 0, roundTripNanos);
            } else {
                // A lower rate would not have avoided this pause.
                rate.record(0, (double) -addedPauseNanos);
                measureBackground(sample, !throttled);
            }
        }
    }

    /** Failures often occur at any load. No cap explains that of a replacement, and no rate that of an attempt near the goodput. */
    private void measureBackground(Sample sample, boolean failed) {
        if (sample.isReplacement() && !overloaded && !rate.exceedsGoodput()) {
            failures.recordBackground(failed);
        }
    }

    private void beginOverload(Sample dropped, OverloadDetector detector, boolean paused, double roundTripNanos) {
        overloaded = true;
        boundarySequence = lastStart.sequence() + 1;
        cap.beginOverload(firstImpliedCap);
        if (!rate.isHolding() || rate.getGoodput() > bestGoodput) {
            bestGoodput = rate.isHolding() ? rate.getGoodput() : 0;
            ineffectiveAttemptCount = 0;
        } else if (rate.getGoodput() < INEFFECTIVE_GOODPUT_RATIO * bestGoodput
                && ineffectiveAttemptCount >= MIN_INEFFECTIVE_ATTEMPT_COUNT) {
            detector.raiseTolerance();
            cap.onDrop(0);
            rate.reset();
            return;
        }
        if (nextOverloadSetsRate) {
            reduceRate(dropped, paused, roundTripNanos);
        }
    }

    private void reduceRate(Sample dropped, boolean paused, double roundTripNanos) {
        double unpacedRate = Math.max(rate.getGoodput(), dropped.inFlight() * meanWeight / roundTripNanos);
        rate.beginOverload(rate.isLimiting() ? rate.getRatePerNano() : unpacedRate, paused);
    }

    private void endOverload(long nowNanos, double roundTripNanos) {
        double ownCostNanos = Math.max(0, pauseEndNanos - overloadStartNanos) + DROP_COST_ROUND_TRIPS * roundTripNanos;
        double costNanos = Math.min(ownCostNanos, previousCostNanos);
        previousCostNanos = ownCostNanos;
        boolean confirmsCap = cap.endOverload(nowNanos, costNanos);
        if (confirmsCap || !nextOverloadSetsRate) {
            rate.reset();
        }
        nextOverloadSetsRate = !confirmsCap;
        rate.endOverload(costNanos);
        overloaded = false;
        boundarySequence = lastStart.sequence() + 1;
    }
}
