package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.pushback.GeneratedServerComparison;
import dev.inflight.pushback.Limiter;
import dev.inflight.pushback.Scenario;
import dev.inflight.pushback.ServerGenerator;
import dev.inflight.pushback.Trial;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Small samples of generated servers, on seeds that are neither tuned on nor published. The bounds guard against regressions. */
class GeneratedServersIT {
    @Test
    void staysCloseToAConfiguredLimitUnderOneConstraint() {
        double[] timeRatios = simulateSorted(
                LongStream.range(20_000, 20_015)
                        .mapToObj(seed -> SingleConstraintServers.generate(seed).scenario()),
                scenario -> Trial.simulate(Limiter.CONFIGURED, scenario, 1).elapsedNanos());
        assertThat(timeRatios[timeRatios.length / 2]).as("median").isLessThanOrEqualTo(1.15);
        assertThat(timeRatios[timeRatios.length - 1]).as("maximum").isLessThanOrEqualTo(3);
    }

    @Test
    void staysCloseToTheBestFixedSettingUnderCombinedConditions() {
        double[] timeRatios = simulateSorted(
                LongStream.range(20_000, 20_050)
                        .mapToObj(seed -> ServerGenerator.generate(seed).scenario()),
                GeneratedServerComparison::findBestFixedNanos);
        assertThat(timeRatios[timeRatios.length / 2]).as("median").isLessThanOrEqualTo(1.5);
        assertThat(timeRatios[timeRatios.length * 9 / 10 - 1])
                .as("90th percentile")
                .isLessThanOrEqualTo(3.5);
    }

    private static double[] simulateSorted(Stream<Scenario> scenarios, ToLongFunction<Scenario> getReferenceNanos) {
        return scenarios
                .mapToDouble(scenario -> Trial.simulate(Limiter.ADAPTIVE, scenario, 1)
                        .getTimeOver(getReferenceNanos.applyAsLong(scenario)))
                .sorted()
                .toArray();
    }
}
