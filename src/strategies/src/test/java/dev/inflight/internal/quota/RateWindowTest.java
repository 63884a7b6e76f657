package dev.inflight.internal.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.SharedLimit;
import dev.inflight.spi.RateConfig;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class RateWindowTest {
    private static final long MILLI = 1_000_000;

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(files = "src/test/resources/rate-window-vectors.csv")
    void agreesWithTheVectors(
            String name,
            long amount,
            long periodMillis,
            long burst,
            long estimatedWeight,
            long actualWeight,
            String steps) {
        RateWindow window = new RateWindow(new RateConfig(amount, periodMillis * MILLI, burst, true));
        long nowNanos = 0;
        for (String step : steps.split(" ", -1)) {
            if (step.startsWith("=")) {
                window.setConfig(
                        new RateConfig(Long.parseLong(step.substring(1)), periodMillis * MILLI, burst, true), nowNanos);
                continue;
            }
            String[] times = step.split(">", -1);
            nowNanos = Math.max(nowNanos, Long.parseLong(times[0]) * MILLI);
            nowNanos = Math.max(nowNanos, window.getReadyNanos(estimatedWeight, nowNanos));
            window.onGrant(estimatedWeight, nowNanos);
            window.correctWeight(
                    window.onStart(estimatedWeight, nowNanos, nowNanos), estimatedWeight, actualWeight, nowNanos);

            assertThat(nowNanos / MILLI).as(step).isCloseTo(Long.parseLong(times[1]), within(periodMillis / 100));
        }
    }

    @Test
    void aRateThatIsLoweredAndRestoredKeepsItsBurst() {
        Duration period = Duration.ofDays(100);
        SharedLimit limit = SharedLimit.builder().rate(1000, period, 10).build();
        limit.setRate(10, period);
        limit.setRate(1000, period);
        for (int index = 0; index < 1000; index++) {
            var _ = limit.withMaxWait(Duration.ZERO).call(() -> CompletableFuture.completedFuture(0));
        }

        assertThat(limit.getStats().attempts()).isEqualTo(10);
    }
}
