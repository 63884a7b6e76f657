package dev.inflight.internal.adaptive;

/**
 * The concurrency above which a server drops attempts. After a hold it probes with one more slot, and each successful
 * probe triples the step, until the cap is forgotten. The hold grows with the number of probes that confirmed the cap and
 * with the time that a drop costs, so a cap inferred from one drop is retested after two round trips.
 */
final class ConcurrencyCapEstimator {
    private static final int UNKNOWN = Integer.MAX_VALUE;
    private static final int MAX_CONFIRMATION_COUNT = 6;
    private static final double CONFIRMATION_TOLERANCE = 0.1;
    private static final int HOLD_CALLS_PER_CONFIRMATION = 40;
    private static final int HOLD_COSTS_PER_BACKGROUND_DROP = 8;
    /** Shows that the server sustains the cap, which a burst that uses up a quota does not. */
    private static final long MIN_HOLD_ROUND_TRIPS = 2;

    private static final int STEP_FACTOR = 3;

    private int cap = UNKNOWN;
    /** The slots above the cap; 0 during a hold. */
    private int step;

    /** The cap, or the higher concurrency at which a probe has succeeded since. */
    private int acceptedConcurrency;

    private int confirmationCount;
    private double holdEndNanos;
    private long remainingHoldCalls;
    private long stepStartNanos;
    private double costNanos;

    int getLimit() {
        return cap + step;
    }

    boolean isProbing() {
        return step == 1;
    }

    boolean isConfirmed() {
        return confirmationCount > 0;
    }

    boolean isExceededBy(Sample sample) {
        return sample.inFlight > cap;
    }

    /** Sets the cap below {@code inFlight}, at which an attempt was dropped. */
    void reduce(int inFlight, long nowNanos, double costNanos) {
        boolean confirms = step > 0 && isJustAbove(inFlight, cap) && isJustAbove(inFlight, acceptedConcurrency);
        confirmationCount = confirms
                ? Math.min(MAX_CONFIRMATION_COUNT, confirmationCount + 1)
                : step > 0 ? confirmationCount / 2 : 0;
        cap = Math.max(1, inFlight - 1);
        acceptedConcurrency = cap;
        step = 0;
        this.costNanos = costNanos;
        holdEndNanos = nowNanos + costNanos * confirmationCount * (4 + confirmationCount);
        remainingHoldCalls =
                confirmationCount * (HOLD_CALLS_PER_CONFIRMATION + (long) cap) + MIN_HOLD_ROUND_TRIPS * cap;
    }

    private static boolean isJustAbove(int inFlight, int concurrency) {
        return Math.abs(inFlight - 1 - concurrency) <= CONFIRMATION_TOLERANCE * inFlight;
    }

    void shortenHold() {
        holdEndNanos -= costNanos * HOLD_COSTS_PER_BACKGROUND_DROP;
    }

    void reset() {
        cap = UNKNOWN;
        step = 0;
        confirmationCount = 0;
    }

    void onSuccess(Sample sample, long nowNanos) {
        if (cap == UNKNOWN) {
            return;
        }
        if (step == 0) {
            remainingHoldCalls = Math.max(0, remainingHoldCalls - 1);
            if (remainingHoldCalls == 0 && nowNanos >= holdEndNanos) {
                step = 1;
                stepStartNanos = nowNanos;
            }
        } else if (sample.inFlight >= getLimit() && sample.startNanos >= stepStartNanos) {
            acceptedConcurrency = sample.inFlight;
            step *= STEP_FACTOR;
            stepStartNanos = nowNanos;
            if (step > 2L * cap + STEP_FACTOR) {
                reset();
            }
        }
    }
}
