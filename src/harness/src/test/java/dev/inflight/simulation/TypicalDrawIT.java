package dev.inflight.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.inflight.contender.Contender;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Latency;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.apache.commons.statistics.descriptive.Median;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the library's ratios on the selected delays with their medians over draws that the selection never saw. */
class TypicalDrawIT {
    private static final long FIRST_HELD_OUT_SEED = 1_000_000;
    private static final int HELD_OUT_DRAW_COUNT = 601;

    @ParameterizedTest
    @CsvSource({
        "UNIFORM,400,20",
        "EXPONENTIAL,400,20",
        "LOGNORMAL,400,5",
        "LOGNORMAL,400,20",
        "LOGNORMAL,2000,100",
        "LOGNORMAL,4000,100",
        "PARETO,400,5",
        "PARETO,400,20",
        "PARETO,4000,100",
        "STALLS,2000,20"
    })
    void everyRatioIsWithinFivePercentOfItsMedian(Distribution distribution, int callCount, int limit) {
        Latency latency = distribution.getLatency();
        Map<String, Double> selected = simulateRatios(latency, TypicalDraw.select(latency, callCount, limit), limit);
        computeMedianRatios(latency, callCount, limit)
                .forEach((name, median) ->
                        assertThat(selected.get(name)).as(name).isCloseTo(median, withinPercentage(5)));
    }

    @Test
    void anArbitraryDrawFailsTheSameCheck() {
        Latency latency = Distribution.LOGNORMAL.getLatency();
        assertThat(simulateRatios(latency, Delays.draw(latency, 400, Delays.SEED), 20)
                        .get("window over pool"))
                .isNotCloseTo(computeMedianRatios(latency, 400, 20).get("window over pool"), withinPercentage(5));
    }

    private static Map<String, Double> simulateRatios(Latency latency, Delays delays, int limit) {
        return computeRatios(delays, limit, strategy -> (double)
                Timeline.of(strategy, delays, limit, latency.getHedgeAge()).makespanNanos());
    }

    private static Map<String, Double> computeMedianRatios(Latency latency, int callCount, int limit) {
        List<Map<String, Double>> draws = LongStream.range(0, HELD_OUT_DRAW_COUNT)
                .mapToObj(index -> Delays.draw(latency, callCount, FIRST_HELD_OUT_SEED + index))
                .map(delays -> computeRatios(
                        delays, limit, strategy -> modelMakespan(strategy, delays, limit, latency.getHedgeAge())))
                .toList();
        Map<String, Double> medians = new LinkedHashMap<>();
        for (String name : draws.getFirst().keySet()) {
            double[] ratios = draws.stream().mapToDouble(draw -> draw.get(name)).toArray();
            medians.put(name, Median.withDefaults().evaluate(ratios));
        }
        return medians;
    }

    private static Map<String, Double> computeRatios(Delays delays, int limit, ToDoubleFunction<Contender> getNanos) {
        double poolNanos = getNanos.applyAsDouble(Contender.POOL);
        Map<String, Double> ratios = new LinkedHashMap<>();
        for (Contender strategy : Contender.listStrategies()) {
            ratios.put(strategy.getId() + " over pool", getNanos.applyAsDouble(strategy) / poolNanos);
        }
        ratios.put("pool over ideal", poolNanos / (double) delays.getIdealNanos(limit));
        ratios.put("pool over lower bound", poolNanos * limit / (double) delays.getTotalNanos());
        return ratios;
    }

    /** The library itself would take minutes for this many draws. */
    private static double modelMakespan(Contender strategy, Delays delays, int limit, Duration hedgeAge) {
        IntToLongFunction attempts = delays.createAttemptDelays();
        ScheduleModel model =
                new ScheduleModel(delays.size(), limit, ScheduleModel.StartLimiter.UNLIMITED, attempts::applyAsLong);
        ScheduleModel.Result result = switch (strategy) {
            case POOL_HEDGED, POOL_HEDGED_CANCELLING ->
                model.runHedged((double) hedgeAge.toNanos(), attempts::applyAsLong, strategy.reliesOnCancelling());
            case POOL_LONGEST_FIRST -> modelLongestFirst(delays, limit, input -> (double) delays.getNanos(input));
            case POOL_LONGEST_FIRST_ROUGH -> modelLongestFirst(delays, limit, delays::getEstimatedNanos);
            default -> model.run(strategy);
        };
        return result.makespanNanos();
    }

    private static ScheduleModel.Result modelLongestFirst(Delays delays, int limit, ToDoubleFunction<Integer> getCost) {
        List<Integer> order = delays.getInputs().stream()
                .sorted(Comparator.comparingDouble(getCost).reversed())
                .toList();
        return new ScheduleModel(delays.size(), limit, ScheduleModel.StartLimiter.UNLIMITED, rank ->
                        (double) delays.getNanos(order.get(rank)))
                .run(Contender.POOL);
    }
}
