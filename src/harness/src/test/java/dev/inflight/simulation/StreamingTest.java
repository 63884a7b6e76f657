package dev.inflight.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Settings;
import dev.inflight.contender.StreamingContender;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The job of {@code StreamingBenchmark}, on the simulated clock. */
class StreamingTest {
    private static final int LIMIT = 20;

    private final Delays delays = Delays.draw(Distribution.LOGNORMAL.getLatency(), 2000, Delays.SEED);
    private final long windowNanos =
            Timeline.of(Contender.WINDOW, delays, LIMIT, Duration.ZERO).makespanNanos();

    @ParameterizedTest
    @EnumSource
    void aBufferOfOneLimitIsAWindow(StreamingContender contender) {
        assertThat(Simulated.computeMakespanNanos(contender.open(LIMIT, LIMIT), delays))
                .isEqualTo(windowNanos);
    }

    @ParameterizedTest
    @EnumSource
    void theRecommendedBufferIsAlmostAPool(StreamingContender contender) {
        double nanos = (double)
                Simulated.computeMakespanNanos(contender.open(LIMIT, Settings.BUFFER_SIZE_PER_SLOT * LIMIT), delays);
        assertThat(nanos / (double) delays.getIdealNanos(LIMIT)).isLessThan(1.05);
        assertThat((double) windowNanos / nanos).isGreaterThan(2.5);
    }
}
