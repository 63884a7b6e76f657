package dev.inflight.internal.adaptive;

/**
 * The rate, in weight per nanosecond, above which a server drops attempts. The goodput over the last few overloads is a lower
 * bound, and the rate at the latest is an upper bound. The estimate starts at the lower bound, approaches the upper one,
 * and then rises ever faster, like TCP CUBIC, until the next overload or until it no longer limits anything:
 *
 * <pre>log(rate / lower) = log(upper / lower) * (a * (1 - 2^-ticks) + b * ticks) + margin * ((ticks / holdTicks)^3 - 1)</pre>
 *
 * <p>A tick takes both some calls and a share of the time that an overload costs, so drops stay a small share of either.
 */
final class RateEstimator {
    private static final double APPROACH_FRACTION = 0.68;
    private static final double APPROACH_FRACTION_PER_TICK = 0.00989;
    private static final double MARGIN = 0.03;
    private static final double HOLD_TICKS = 22;
    private static final double CALLS_PER_TICK = 6;
    private static final double MIN_TICK_ROUND_TRIPS = 0.9;
    private static final double MIN_TICK_COSTS = 0.194;
    private static final double TICK_COSTS_PER_CONFIRMATION = 0.563;
    private static final double MAX_TICK_CALLS_NANOS = 14e9;
    private static final double MAX_TICK_NANOS = 30e9;
    private static final double REPEAT_TOLERANCE = 1.33;
    private static final double MAX_BOUND_RATIO = 16;
    private static final double UNLIMITED_RATE_FACTOR = 2.49;
    private static final int MAX_RATE_CONFIRMATION_COUNT = 2;
    private static final double CONFIRMATION_LOG_TOLERANCE = 0.3;
    private static final double HISTORY_DECAY = 0.241;

    private double acceptedWeight;
    private double elapsedNanos;

    private double ratePerNano = Double.POSITIVE_INFINITY;
    private double overloadRate;
    private double comparableGoodput;
    private double lowerBound;
    private double upperBound;
    private int confirmationCount;
    private double tickNanos;
    private double ticks;

    double getRatePerNano() {
        return ratePerNano;
    }

    boolean isLimiting() {
        return Double.isFinite(ratePerNano);
    }

    boolean isConfirmed() {
        return isLimiting() && confirmationCount > 0;
    }

    boolean isHolding() {
        return isLimiting() && ticks < HOLD_TICKS;
    }

    boolean exceedsGoodput() {
        return isLimiting() && ratePerNano > (1 + 2 * MARGIN) * lowerBound;
    }

    double getGoodput() {
        return Math.max(0, acceptedWeight) / Math.max(1, elapsedNanos);
    }

    /** Adds to the history from which the goodput is computed. Either value may be negative, as a correction. */
    void record(double weight, double nanos) {
        acceptedWeight += weight;
        elapsedNanos += nanos;
    }

    void beginOverload(double rate, boolean paused) {
        boolean confirms = Math.abs(Math.log(rate / overloadRate)) < CONFIRMATION_LOG_TOLERANCE;
        confirmationCount = confirms ? Math.min(MAX_RATE_CONFIRMATION_COUNT, confirmationCount + 1) : 0;
        overloadRate = rate;
        comparableGoodput = paused ? 0 : lowerBound;
        reduceToGoodput();
    }

    void reduceToGoodput() {
        double goodput = getGoodput();
        // A goodput that repeats, and that no Retry-After has lowered, is close to the server's rate.
        boolean repeats =
                goodput < REPEAT_TOLERANCE * comparableGoodput && comparableGoodput < REPEAT_TOLERANCE * goodput;
        upperBound = repeats ? Math.min(overloadRate, REPEAT_TOLERANCE * goodput) : overloadRate;
        lowerBound = Math.clamp(goodput, upperBound / MAX_BOUND_RATIO, upperBound);
        ticks = 0;
        ratePerNano = lowerBound;
    }

    /** Without a rate the history is discarded, since the goodput is a bound only between two overloads. */
    void endOverload(double costNanos) {
        tickNanos = costNanos * (MIN_TICK_COSTS + TICK_COSTS_PER_CONFIRMATION * confirmationCount);
        acceptedWeight *= isLimiting() ? HISTORY_DECAY : 0;
        elapsedNanos *= isLimiting() ? HISTORY_DECAY : 0;
    }

    void reset() {
        ratePerNano = Double.POSITIVE_INFINITY;
    }

    /** Raises the rate for a start that comes {@code gapNanos} after the previous one. */
    void advance(double gapNanos, double roundTripNanos) {
        double elapsedTicks = gapNanos / Math.max(1, Math.max(MIN_TICK_ROUND_TRIPS * roundTripNanos, tickNanos));
        // At a very low rate, as when another client has taken the quota, the calls of a tick would take too long.
        double callTicks = Math.max(1 / CALLS_PER_TICK, gapNanos / MAX_TICK_CALLS_NANOS);
        ticks += Math.min(1, Math.min(callTicks, Math.max(elapsedTicks, gapNanos / MAX_TICK_NANOS)));
        double approach = APPROACH_FRACTION * (1 - Math.pow(2, -ticks)) + APPROACH_FRACTION_PER_TICK * ticks;
        double probe = MARGIN * (Math.pow(ticks / HOLD_TICKS, 3) - 1);
        ratePerNano = lowerBound * Math.exp(approach * Math.log(upperBound / lowerBound) + probe);
        if (ratePerNano > UNLIMITED_RATE_FACTOR * upperBound) {
            reset();
        }
    }
}
