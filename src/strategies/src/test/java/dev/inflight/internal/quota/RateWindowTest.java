package dev.inflight.internal.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.SharedLimit;
import dev.inflight.spi.RateConfig;
import dev.inflight.testing.RateWindowVector;
import dev.inflight.testing.RateWindowVector.AmountChange;
import dev.inflight.testing.RateWindowVector.Call;
import dev.inflight.testing.RateWindowVector.Step;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RateWindowTest {
    private static final long MILLI = 1_000_000;

    @ParameterizedTest(name = "{0}")
    @MethodSource(RateWindowVector.SOURCE)
    void agreesWithTheVectors(RateWindowVector vector) {
        long periodNanos = vector.periodMillis() * MILLI;
        long weight = vector.estimatedWeight();
        RateWindow window = new RateWindow(new RateConfig(vector.amount(), periodNanos, vector.burst(), true));
        long nowNanos = 0;
        for (Step step : vector.steps()) {
            switch (step) {
                case AmountChange(long amount) ->
                    window.setConfig(new RateConfig(amount, periodNanos, vector.burst(), true), nowNanos);
                case Call(long readyMillis, long startMillis) -> {
                    nowNanos = Math.max(nowNanos, readyMillis * MILLI);
                    nowNanos = Math.max(nowNanos, window.getReadyNanos(weight, nowNanos));
                    window.onGrant(weight, nowNanos);
                    window.correctWeight(
                            window.onStart(weight, nowNanos, nowNanos), weight, vector.actualWeight(), nowNanos);

                    assertThat(nowNanos / MILLI)
                            .as("%s", step)
                            .isCloseTo(startMillis, within(vector.getToleranceMillis()));
                }
            }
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
