package dev.inflight.bench;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.contender.Contender;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ChecksTest {
    @Test
    void aWrongResultFailsTheBenchmark() {
        assertThatIllegalStateException().isThrownBy(() -> Checks.verifyOrder(List.of(0, 1), List.of(1, 0)));
        assertThatIllegalStateException().isThrownBy(() -> Checks.verifyPeak(20, 21));
        assertThatIllegalStateException().isThrownBy(() -> Checks.verifyCallCount(Contender.POOL, 400, 399));
        assertThatIllegalStateException().isThrownBy(() -> Checks.verifyCallCount(Contender.POOL_HEDGED, 400, 441));
    }

    @Test
    void aHangIsInterrupted() {
        Watchdog watchdog = Watchdog.interruptAfter(Duration.ZERO);
        try (watchdog) {
            assertThatThrownBy(new CompletableFuture<>()::get).isInstanceOf(InterruptedException.class);
        }
    }
}
