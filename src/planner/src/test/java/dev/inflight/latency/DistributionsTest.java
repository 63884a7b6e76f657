package dev.inflight.latency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DistributionsTest {
    @ParameterizedTest
    @CsvSource({
        "constant, 5, 5, 5",
        "uniform, 5, 5, 9",
        "exponential, 3.466, 5, 34.54",
        "lognormal, 3, 4.946, 65.95",
        "pareto, 3.175, 5.434, 100",
        "stalls, 4, 8.96, 500"
    })
    void eachBuiltInHasItsShape(String name, double median, double mean, double p999) {
        Latency latency = Latencies.resolve(name);
        assertThat(latency.getMillisAt(0.5)).isCloseTo(median, withinPercentage(0.1));
        assertThat(latency.getMeanMillis()).isCloseTo(mean, withinPercentage(0.1));
        assertThat(latency.getMillisAt(0.999)).isCloseTo(p999, withinPercentage(0.1));
    }

    @Test
    void twoPercentilesGiveABoundedLognormal() {
        Latency latency = parsePercentiles("p99=1.2s, p50=80");
        assertThat(latency.getMillisAt(0.5)).isCloseTo(80, withinPercentage(1e-6));
        assertThat(latency.getMillisAt(0.99)).isCloseTo(1200, withinPercentage(1e-6));
        assertThat(latency.getMeanMillis()).isCloseTo(157.5, withinPercentage(0.5));
        assertThat(latency.getMillisAt(0.9999999)).isCloseTo(latency.getMillisAt(0.9999), withinPercentage(1e-6));
        assertThat(latency.getMillisAt(0)).isPositive();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "p50=80ms,p99=20ms | p99 is below p50",
                "p50=80ms | at least two",
                "p50=80ms,p50=90ms | p50 is given twice",
                "p50=80ms,p101=1s | at most p100",
                "p50=80ms,p99=2s,p100=1s | p100 is below p99",
                "p50=0,p99=1s | p50 must be above 0",
                "p50=80 parsecs,p99=1s | the unit must be"
            })
    void invalidPercentilesAreRejected(String text, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> parsePercentiles(text))
                .withMessageContaining(message);
    }

    @Test
    void aStepToATimeoutIsNotExtrapolated() {
        Latency latency = parsePercentiles("p50=20ms,p99=100ms,p99.9=30s");
        assertThat(latency.getMillisAt(0.999)).isCloseTo(30_000, withinPercentage(1e-6));
        assertThat(latency.getMillisAt(1 - 1e-12)).isLessThan(180_000);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"p50=20ms,p99=100ms,p99.9=30s,p100=30s", "p50=80ms,p99=9s,p100=30s", "p50=80ms,p100=30s"})
    void noCallIsSlowerThanP100(String text) {
        assertThat(parsePercentiles(text).getMillisAt(1 - 1e-9)).isCloseTo(30_000, withinPercentage(1e-6));
    }

    @Test
    void theMeanCountsCallsRarerThanOneInAMillion() {
        assertThat(parsePercentiles("p50=1,p99.99994=1,p99.99995=24h,p100=24h").getMeanMillis())
                .isBetween(1 + 5e-7 * 86_400_000, 1 + 6e-7 * 86_400_000);
    }

    private static Latency parsePercentiles(String text) {
        return Percentiles.parse(text, Durations.Unit.MILLISECONDS).latency();
    }
}
