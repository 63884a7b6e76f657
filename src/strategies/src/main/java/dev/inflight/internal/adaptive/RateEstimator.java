package dev.inflight.internal.adaptive;

/**
 * The rate, in weight per nanosecond, above which a server drops attempts. The goodput between two overloads is a lower
 * bound, and the rate at the second is an upper bound. The estimate starts at the lower bound, approaches the upper one,
 * and then rises ever faster, like TCP CUBIC, until the next overload or until it no longer limits anything:
 *
 * <pre>log(rate / lower) = log(upper / lower) * (0.7 * (1 - 2^-ticks) + 0.02 * ticks) + 0.03 * ((ticks / 12)^3 - 1)</pre>
 *
 * <p>A tick takes both some calls and the time that an overload costs, so drops stay a small share of either.
 */
final class RateEstimator {
    private static final double APPROACH_FRACTION = 0.7;
    private static final double APPROACH_FRACTION_PER_TICK = 0.02;
    private static final double MARGIN = 0.03;
    private static final double HOLD_TICKS = 12;
    private static final double CALLS_PER_TICK = 8;
    private static final double MAX_TICK_CALLS_NANOS = 10e9;
    private static final double MAX_TICK_NANOS = 30e9;
    private static final double REPEAT_TOLERANCE = 1.5;
    private static final double MIN_TICK_COSTS = 0.25;
    private static final double TICK_COSTS_PER_CONFIRMATION = 0.35;
    private static final double TICKS_PER_BACKGROUND_DROP = 1.5;
    private static final double MAX_BOUND_RATIO = 16;
    private static final double UNLIMITED_RATE_FACTOR = 4;
    private static final int MAX_CONFIRMATION_COUNT = 4;
    private static final double CONFIRMATION_LOG_TOLERANCE = 0.3;

    private double ratePerNano = Double.POSITIVE_INFINITY;
    private double overloadRate;
    private double goodput;
    private double comparableGoodput;
    private double lowerBound;
    private double upperBound;
    /** The highest goodput since a hold last ended. */
    private double bestGoodput;

    private int confirmationCount;
    private double tickNanos;
    private double ticks;
    private long lastStartNanos;

    double getRatePerNano() {
        return ratePerNano;
    }

    boolean isLimiting() {
        return Double.isFinite(ratePerNano);
    }

    /** Returns whether the rate is one that the server has sustained, so that it cannot explain an overload. */
    boolean isBelowKnownGoodput() {
        return ratePerNano < Math.max(bestGoodput, lowerBound * Math.pow(upperBound / lowerBound, 0.25))
                && !isProbing();
    }

    /** Returns whether the hold has ended without an overload. */
    boolean isProbing() {
        return isLimiting() && ticks >= HOLD_TICKS;
    }

    /** Records the rate at which an overload occurred. {@link #restart} follows. */
    void onOverload(double overloadRate, boolean paused) {
        boolean confirms = Math.abs(Math.log(overloadRate / this.overloadRate)) < CONFIRMATION_LOG_TOLERANCE;
        confirmationCount = confirms ? Math.min(MAX_CONFIRMATION_COUNT, confirmationCount + 1) : 0;
        bestGoodput = isLimiting() && !isProbing() ? Math.max(bestGoodput, goodput) : 0;
        this.overloadRate = overloadRate;
        comparableGoodput = paused ? 0 : goodput;
    }

    /** Continues from the goodput between the last two overloads, the last of which cost {@code costNanos}. */
    void restart(double goodput, long nowNanos, double costNanos) {
        this.goodput = goodput;
        // A goodput that repeats, and that no Retry-After has lowered, is close to the server's rate.
        boolean repeats =
                goodput < REPEAT_TOLERANCE * comparableGoodput && comparableGoodput < REPEAT_TOLERANCE * goodput;
        upperBound = repeats ? Math.min(overloadRate, REPEAT_TOLERANCE * goodput) : overloadRate;
        lowerBound = Math.clamp(goodput, upperBound / MAX_BOUND_RATIO, upperBound);
        tickNanos = costNanos * (MIN_TICK_COSTS + TICK_COSTS_PER_CONFIRMATION * confirmationCount);
        ticks = 0;
        lastStartNanos = nowNanos;
        ratePerNano = lowerBound;
    }

    void shortenHold() {
        ticks += TICKS_PER_BACKGROUND_DROP;
    }

    void reset() {
        ratePerNano = Double.POSITIVE_INFINITY;
    }

    void onStart(long nowNanos, double roundTripNanos) {
        if (!isLimiting()) {
            return;
        }
        double elapsedTicks = (nowNanos - lastStartNanos) / Math.max(1, Math.max(roundTripNanos / 2, tickNanos));
        // At a very low rate, as when another client has taken the quota, the calls of a tick would take too long.
        double callTicks = Math.max(1 / CALLS_PER_TICK, (nowNanos - lastStartNanos) / MAX_TICK_CALLS_NANOS);
        ticks += Math.min(1, Math.min(callTicks, Math.max(elapsedTicks, (nowNanos - lastStartNanos) / MAX_TICK_NANOS)));
        lastStartNanos = nowNanos;
        double approach = APPROACH_FRACTION * (1 - Math.pow(2, -ticks)) + APPROACH_FRACTION_PER_TICK * ticks;
        double probe = MARGIN * (Math.pow(ticks / HOLD_TICKS, 3) - 1);
        ratePerNano = lowerBound * Math.exp(approach * Math.log(upperBound / lowerBound) + probe);
        if (ratePerNano > UNLIMITED_RATE_FACTOR * upperBound) {
            reset();
        }
    }
}
