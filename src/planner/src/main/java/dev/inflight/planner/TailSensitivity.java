package dev.inflight.planner;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.inflight.contender.Contender;
import dev.inflight.latency.LatencyProfile;
import dev.inflight.workload.Latency;
import org.jspecify.annotations.Nullable;

/**
 * How a plan depends on its assumption about the calls above the highest percentile that was given. The component
 * names are JSON keys.
 *
 * @param beyond that percentile's name
 * @param decides whether the pool's time changes by over 10%, or hedging stops being advised, between the tail's bounds
 * @param poolSecondsIfAllTimeOut null if no timeout was given
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record TailSensitivity(
        String beyond,
        boolean decides,
        double poolSecondsIfNoneSlower,
        double windowSecondsIfNoneSlower,
        boolean hedgingRestsOnIt,
        @Nullable Double poolSecondsIfAllTimeOut) {
    private static final double MAX_STABLE_RATIO = 1.1;

    static TailSensitivity evaluate(Plan plan, LatencyProfile.UnknownTail tail) {
        Forecaster lowerBound = new Forecaster(plan.job().withLatency(tail.lowerBound()));
        Forecast pool = lowerBound.forecast(Contender.POOL);
        Hedging.Advice advice = plan.hedging().advice();
        boolean hedgingRestsOnIt = advice != Hedging.Advice.DO_NOT_HEDGE
                && !Hedging.hasMinSpeedup(
                        lowerBound.forecastHedged(advice == Hedging.Advice.HEDGE_CANCELLING_LOSERS), pool);
        Latency upperBound = tail.upperBound();
        Double maxSeconds = upperBound == null
                ? null
                : new Forecaster(plan.job().withLatency(upperBound))
                        .forecast(Contender.POOL)
                        .medianSeconds();
        double assumedSeconds = plan.getForecast(Contender.POOL).medianSeconds();
        return new TailSensitivity(
                tail.percentileName(),
                hedgingRestsOnIt
                        || assumedSeconds > MAX_STABLE_RATIO * pool.medianSeconds()
                        || (maxSeconds != null && maxSeconds > MAX_STABLE_RATIO * assumedSeconds),
                pool.medianSeconds(),
                lowerBound.forecast(Contender.WINDOW).medianSeconds(),
                hedgingRestsOnIt,
                maxSeconds);
    }
}
