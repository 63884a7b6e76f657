package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.pushback.Limiter;
import dev.inflight.pushback.ServerGenerator;
import dev.inflight.pushback.Trial;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A small sample of the comparison in results/generated-servers.tsv, on other seeds. */
class GeneratedServersIT {
    @Test
    void anAdaptiveLimitStaysCloseToAConfiguredOne() {
        double[] timeRatios = LongStream.range(20_000, 20_015)
                .mapToObj(seed -> ServerGenerator.generate(seed).scenario())
                .mapToDouble(scenario -> Trial.simulate(Limiter.ADAPTIVE, scenario, 1)
                                .timeOverBest()
                        / Trial.simulate(Limiter.CONFIGURED, scenario, 1).timeOverBest())
                .sorted()
                .toArray();
        assertThat(timeRatios[timeRatios.length / 2]).as("median").isLessThanOrEqualTo(1.15);
        assertThat(timeRatios[timeRatios.length - 1]).as("maximum").isLessThanOrEqualTo(3);
    }
}
