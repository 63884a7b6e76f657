package dev.inflight.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.simulation.Timeline;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.SimulatedClock;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class StrategyBenchmarkTest {
    /** The contract tests, the warm-up and the report know a strategy by its entry in the registry. */
    @ParameterizedTest
    @MethodSource("dev.inflight.contender.Contender#listStrategies")
    void eachMethodSchedulesAsTheContenderOfItsName(Contender strategy) throws Exception {
        SimulatedClock clock = new SimulatedClock();
        StrategyBenchmark benchmark = new StrategyBenchmark() {
            @Override
            List<Integer> awaitResults(Future<List<Integer>> job) throws Exception {
                clock.runUntilDone(job);
                return super.awaitResults(job);
            }
        };
        benchmark.limit = 20;
        benchmark.timer = clock;
        benchmark.hedgeAge = Distribution.PARETO.getLatency().getHedgeAge();
        benchmark.delays = Delays.draw(Distribution.PARETO.getLatency(), 2000, Delays.SEED);
        benchmark.inputs = benchmark.delays.getInputs();
        benchmark.operation = benchmark.createOperation();

        Object results = StrategyBenchmark.class.getMethod(strategy.getId()).invoke(benchmark);

        Timeline expected = Timeline.of(strategy, benchmark.delays, benchmark.limit, benchmark.hedgeAge);
        assertThat(clock.getNanos()).isEqualTo(expected.makespanNanos());
        assertThat(benchmark.probe.getPeak()).isEqualTo(expected.peak());
        assertThat(results).isEqualTo(strategy.keepsResults() ? benchmark.inputs : List.of());
    }
}
