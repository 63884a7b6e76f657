package dev.inflight.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.contender.Contender;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Latency;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link TypicalDrawIT} checks that the ratios are typical. */
class TypicalDrawSelectionIT {
    private static final Latency LOGNORMAL = Distribution.LOGNORMAL.getLatency();

    @Test
    void selectsTheSameDelaysEveryTime() {
        assertThat(listDelays(TypicalDraw.select(LOGNORMAL, 100, 5)))
                .isEqualTo(listDelays(TypicalDraw.select(LOGNORMAL, 100, 5)))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"0,1", "1,1", "3,20", "17,2147483647"})
    void acceptsJobsSmallerThanTheLimitOrTheBlockCount(int callCount, int limit) {
        assertThat(TypicalDraw.select(LOGNORMAL, callCount, limit).size()).isEqualTo(callCount);
    }

    @ParameterizedTest
    @EnumSource
    void modelsTheChainExactly(Distribution distribution) {
        Delays delays = Delays.draw(distribution.getLatency(), 300, 3);
        for (int limit : new int[] {1, 20, 200, 400}) {
            assertThat(TypicalDraw.computeChainNanos(delays, limit))
                    .isEqualTo(Timeline.of(Contender.CHAIN, delays, limit, Duration.ZERO)
                            .makespanNanos());
        }
    }

    @Test
    void acceptsDelaysOfZero() {
        assertThat(TypicalDraw.select(_ -> 0, 50, 5).getTotalNanos()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {20_000, 1_000_000})
    void samplesABoundedNumberOfDelays(int callCount) {
        AtomicLong sampleCount = new AtomicLong();
        Latency counting = quantile -> {
            sampleCount.incrementAndGet();
            return 1 + quantile;
        };
        assertThat(TypicalDraw.select(counting, callCount, 20).size()).isEqualTo(callCount);
        assertThat(sampleCount).hasValueLessThanOrEqualTo(2_000_000);
    }

    @Test
    void rejectsALimitOfZero() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TypicalDraw.select(LOGNORMAL, 10, 0))
                .withMessageContaining("limit");
    }

    private static List<Long> listDelays(Delays delays) {
        return delays.getInputs().stream().map(delays::getNanos).toList();
    }
}
