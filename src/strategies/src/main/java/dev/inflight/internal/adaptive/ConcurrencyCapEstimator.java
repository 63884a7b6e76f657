package dev.inflight.internal.adaptive;

/**
 * The concurrency above which a server drops attempts: one less than the lowest at which an overload dropped one. A dropped
 * {@linkplain Sample#isReplacement replacement} shows that the overload has another cause.
 *
 * <p>After a hold it probes with one more slot, and each successful probe multiplies the step, until the cap is forgotten.
 * The hold grows with the number of overloads that confirmed the cap, and with the time that one costs.
 */
final class ConcurrencyCapEstimator {
    private static final int UNKNOWN = Integer.MAX_VALUE;
    private static final int MAX_CONFIRMATION_COUNT = 6;
    private static final double CONFIRMATION_TOLERANCE = 0.111;
    private static final double HOLD_CALLS_PER_CONFIRMATION = 70;
    private static final double MIN_HOLD_COSTS = 1.31;
    private static final double HOLD_COSTS_PER_CONFIRMATION = 2.64;
    /** Shows that the server sustains the cap, which a burst that uses up a quota does not. */
    private static final double MIN_HOLD_ROUND_TRIPS = 2;

    private static final int STEP_FACTOR = 4;

    private int cap = UNKNOWN;
    /** The slots above the cap; 0 during a hold. */
    private int step;

    private long stepStartNanos;
    /** The cap that explains every drop of the current overload, or 0 if none does. */
    private int candidate;

    private int previousCandidate;
    private int confirmationCount;
    private double holdEndNanos;
    private double remainingHoldCalls;

    int getLimit() {
        return candidate > 0 ? candidate : cap + step;
    }

    boolean hasCandidate() {
        return candidate > 0;
    }

    boolean isProbing() {
        return step == 1;
    }

    boolean isConfirmedBelow(Sample sample) {
        return confirmationCount > 0 && sample.inFlight() > cap;
    }

    /** Begins an overload, which {@link #endOverload} ends. */
    void beginOverload(int impliedCap) {
        cap = confirmationCount > 0 ? cap + step : UNKNOWN;
        step = 0;
        holdEndNanos = Double.POSITIVE_INFINITY;
        candidate = impliedCap;
    }

    /** Notes the highest cap that explains a drop of the current overload, or 0 if none does. */
    void onDrop(int impliedCap) {
        candidate = Math.min(candidate, impliedCap);
    }

    /** Returns whether the overload has confirmed a cap. */
    boolean endOverload(long nowNanos, double costNanos) {
        boolean confirms =
                candidate > 0 && Math.abs(candidate - previousCandidate) <= CONFIRMATION_TOLERANCE * candidate;
        confirmationCount = confirms ? Math.min(MAX_CONFIRMATION_COUNT, confirmationCount + 1) : confirmationCount / 2;
        cap = getLimit();
        previousCandidate = candidate > 0 ? candidate : previousCandidate;
        candidate = 0;
        holdEndNanos = nowNanos
                + costNanos
                        * (MIN_HOLD_COSTS + HOLD_COSTS_PER_CONFIRMATION * confirmationCount * (2 + confirmationCount));
        remainingHoldCalls = confirmationCount * (HOLD_CALLS_PER_CONFIRMATION + cap) + MIN_HOLD_ROUND_TRIPS * cap;
        return confirms;
    }

    void onSuccess(Sample sample, long nowNanos) {
        if (step == 0 && cap != UNKNOWN && --remainingHoldCalls <= 0 && nowNanos >= holdEndNanos) {
            step = 1;
            stepStartNanos = nowNanos;
        } else if (step > 0 && sample.inFlight() >= getLimit() && sample.startNanos() >= stepStartNanos) {
            previousCandidate = sample.inFlight();
            step *= STEP_FACTOR;
            stepStartNanos = nowNanos;
            if (step > 2L * cap + STEP_FACTOR) {
                cap = UNKNOWN;
                step = 0;
                confirmationCount = 0;
            }
        }
    }
}
