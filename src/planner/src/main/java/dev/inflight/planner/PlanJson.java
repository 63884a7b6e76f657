package dev.inflight.planner;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.inflight.contender.Contender;
import dev.inflight.latency.LatencyProfile;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A plan as {@code --format json} prints it. The component names are the keys that the manual documents. */
@JsonInclude(JsonInclude.Include.NON_NULL)
record PlanJson(
        LatencySummary latency,
        int draws,
        List<StrategyTime> strategies,
        String binds,
        int smallestLimit,
        double workPerPlaceSeconds,
        HedgedTime hedging,
        HedgedTime hedgingCancellingLosers,
        @Nullable TailSensitivity assumedTail,
        String java,
        String javaHttp,
        String assumption) {

    record LatencySummary(
            long count,
            String unit,
            double p50Millis,
            double p99Millis,
            double meanMillis,
            String form,
            Map<String, Long> leftOut,
            List<String> notes) {

        static LatencySummary create(LatencyProfile profile) {
            return new LatencySummary(
                    profile.count(),
                    profile.unit().getSymbol(),
                    roundToNanos(profile.latency().getMillisAt(0.5)),
                    roundToNanos(profile.latency().getMillisAt(0.99)),
                    roundToNanos(profile.latency().getMeanMillis()),
                    profile.format(),
                    profile.excludedRows(),
                    profile.notes());
        }

        /** Removes the rounding error of logarithms. */
        private static double roundToNanos(double millis) {
            return Math.round(millis * 1e6) / 1e6;
        }
    }

    record StrategyTime(String strategy, double medianSeconds, double p95Seconds, List<String> behavesLike) {
        static StrategyTime create(Forecast forecast) {
            return new StrategyTime(
                    forecast.strategy().getId(),
                    forecast.medianSeconds(),
                    forecast.p95Seconds(),
                    Contender.listPeers().stream()
                            .filter(peer -> peer.getSchedule() == forecast.strategy())
                            .map(Contender::getLabel)
                            .toList());
        }
    }

    record HedgedTime(
            @JsonUnwrapped StrategyTime time,
            boolean pays,
            boolean advised,
            double ageMillis,
            double extraCalls,
            String java) {

        static HedgedTime create(Plan plan, boolean cancellingLosers) {
            Hedging hedging = plan.hedging();
            Forecast forecast = cancellingLosers ? hedging.cancellingLosers() : hedging.keepingLosers();
            return new HedgedTime(
                    StrategyTime.create(forecast),
                    Hedging.hasMinSpeedup(forecast, plan.getForecast(Contender.POOL)),
                    hedging.advice()
                            == (cancellingLosers ? Hedging.Advice.HEDGE_CANCELLING_LOSERS : Hedging.Advice.HEDGE),
                    plan.job().getHedgeDelay().toNanos() / 1e6,
                    forecast.extraCallRatio(),
                    String.join("\n", PlanCode.generateHedged(plan.job(), cancellingLosers)));
        }
    }

    static PlanJson create(LatencyProfile profile, Plan plan, @Nullable TailSensitivity tail, String assumption) {
        return new PlanJson(
                LatencySummary.create(profile),
                plan.job().getDrawCount(),
                plan.forecasts().stream().map(StrategyTime::create).toList(),
                plan.bottleneck().name().toLowerCase(Locale.ROOT),
                plan.smallestLimit(),
                plan.job().getWorkPerSlotSeconds(),
                HedgedTime.create(plan, false),
                HedgedTime.create(plan, true),
                tail,
                String.join("\n", PlanCode.generatePool(plan.job())),
                String.join("\n", PlanCode.generateHttpPool(plan.job())),
                assumption);
    }
}
