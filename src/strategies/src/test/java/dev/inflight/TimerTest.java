package dev.inflight;

import static dev.inflight.testing.TestFutures.awaitFailure;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.testing.ManualOperation;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import org.jmock.lib.concurrent.DeterministicScheduler;
import org.junit.jupiter.api.Test;

/** {@code timedBy} with timers that other libraries supply. */
class TimerTest {
    @Test
    void jmocksSchedulerIsRejectedWithTheReason() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.pool(1).timedBy(new DeterministicScheduler()))
                .withMessageContainingAll("DeterministicScheduler", "getDelay");
    }

    @Test
    void aTimerWhoseTimeCannotBeReadIsRejected() {
        ScheduledFuture<?> task = createProxy(ScheduledFuture.class, (_, method, _) -> {
            if (method.getName().equals("getDelay")) {
                throw new UnsupportedOperationException();
            }
            return true;
        });
        ScheduledExecutorService timer = createProxy(
                ScheduledExecutorService.class,
                (_, method, _) -> method.getName().equals("schedule") ? task : null);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.pool(1).timedBy(timer))
                .withMessageContaining("timer");
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> SharedLimit.builder().inFlight(1).timedBy(timer).build())
                .withMessageContaining("timer");
    }

    @Test
    void aRealTimerIsAcceptedAndCanBeClosed() {
        try (ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor()) {
            var job = Strategy.pool(1).timedBy(timer).timeout(ofMillis(1)).map(List.of(0), new ManualOperation());

            assertThat(awaitFailure(job)).isInstanceOf(TimeoutException.class);
        }
    }

    private static <T> T createProxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(TimerTest.class.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
