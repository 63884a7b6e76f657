package dev.inflight.planner;

import dev.inflight.contender.Contender;
import dev.inflight.latency.LatencyProfile;
import dev.inflight.page.Json;
import dev.inflight.planner.Hedging.Advice;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A plan as {@code --format json} prints it, with the keys that the manual documents. */
record PlanJson(LatencyProfile profile, Plan plan, @Nullable TailSensitivity tail) {
    String render(String assumption) {
        ObjectNode json = Json.createObject()
                .putPOJO("latency", createLatency())
                .put("draws", plan.job().getDrawCount());
        plan.forecasts()
                .forEach(forecast -> json.withArrayProperty("strategies").add(createTime(forecast)));
        json.put("binds", plan.bottleneck().name().toLowerCase(Locale.ROOT))
                .put("smallestLimit", plan.smallestLimit())
                .put("workPerPlaceSeconds", plan.job().getWorkPerSlotSeconds())
                .putPOJO("hedging", createHedgedTime(plan.hedging().keepingLosers(), Advice.HEDGE))
                .putPOJO(
                        "hedgingCancellingLosers",
                        createHedgedTime(plan.hedging().cancellingLosers(), Advice.HEDGE_CANCELLING_LOSERS));
        if (tail != null) {
            json.putPOJO("assumedTail", tail);
        }
        json.put("java", String.join("\n", PlanCode.generatePool(plan.job())))
                .put("javaHttp", String.join("\n", PlanCode.generateHttpPool(plan.job())))
                .put("assumption", assumption);
        return Json.render(json);
    }

    /** Removes the rounding error of logarithms. */
    static double roundToNanos(double millis) {
        return Math.round(millis * 1e6) / 1e6;
    }

    private ObjectNode createLatency() {
        return Json.createObject()
                .put("count", profile.count())
                .put("unit", profile.unit().getSymbol())
                .put("p50Millis", roundToNanos(profile.latency().getMillisAt(0.5)))
                .put("p99Millis", roundToNanos(profile.latency().getMillisAt(0.99)))
                .put("meanMillis", roundToNanos(profile.latency().getMeanMillis()))
                .put("form", profile.format())
                .putPOJO("leftOut", profile.excludedRows())
                .putPOJO("notes", profile.notes());
    }

    private static ObjectNode createTime(Forecast forecast) {
        List<String> peerLabels = Contender.listPeers().stream()
                .filter(peer -> peer.getSchedule() == forecast.strategy())
                .map(Contender::getLabel)
                .toList();
        return Json.createObject()
                .put("strategy", forecast.strategy().getId())
                .put("medianSeconds", forecast.medianSeconds())
                .put("p95Seconds", forecast.p95Seconds())
                .putPOJO("behavesLike", peerLabels);
    }

    private ObjectNode createHedgedTime(Forecast forecast, Advice form) {
        List<String> code = PlanCode.generateHedged(plan.job(), form == Advice.HEDGE_CANCELLING_LOSERS);
        return createTime(forecast)
                .put("pays", Hedging.hasMinSpeedup(forecast, plan.getForecast(Contender.POOL)))
                .put("advised", plan.hedging().advice() == form)
                .put("ageMillis", plan.job().getHedgeDelay().toNanos() / 1e6)
                .put("extraCalls", forecast.extraCallRatio())
                .put("java", String.join("\n", code));
    }
}
