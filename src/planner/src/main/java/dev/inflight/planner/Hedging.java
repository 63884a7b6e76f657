package dev.inflight.planner;

/**
 * Whether second attempts at slow calls would shorten a job.
 *
 * @param keepingLosers the library's default: the losing attempt occupies its slot until it ends
 */
public record Hedging(Advice advice, Forecast keepingLosers, Forecast cancellingLosers) {
    /** The speedup that justifies the extra calls and the requirement of idempotence. */
    private static final double MIN_SPEEDUP = 1.1;

    public enum Advice {
        DO_NOT_HEDGE,
        HEDGE,
        /** Only if the default does not help, since it exceeds the limit on a server that ignores cancellation. */
        HEDGE_CANCELLING_LOSERS
    }

    static Hedging evaluate(Forecaster forecaster, Forecast pool) {
        Forecast keeping = forecaster.forecastHedged(false);
        Forecast cancelling = forecaster.forecastHedged(true);
        if (hasMinSpeedup(keeping, pool)) {
            return new Hedging(Advice.HEDGE, keeping, cancelling);
        }
        Advice advice = hasMinSpeedup(cancelling, pool) ? Advice.HEDGE_CANCELLING_LOSERS : Advice.DO_NOT_HEDGE;
        return new Hedging(advice, keeping, cancelling);
    }

    static boolean hasMinSpeedup(Forecast hedged, Forecast pool) {
        return pool.medianSeconds() > MIN_SPEEDUP * hedged.medianSeconds();
    }
}
