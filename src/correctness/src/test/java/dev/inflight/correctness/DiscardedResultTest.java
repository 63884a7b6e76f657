package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Strategy;
import dev.inflight.internal.operation.ObservedFuture;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The hook with which HttpOperation closes the bodies of responses that a job does not use. */
class DiscardedResultTest {
    @Test
    void onlyTheResultOfALosingAttemptIsDiscarded() {
        SimulatedClock clock = new SimulatedClock();
        AtomicInteger attemptCount = new AtomicInteger();
        List<Integer> discarded = new ArrayList<>();

        var job = Strategy.poolHedged(2, Duration.ofSeconds(1)).timedBy(clock).map(List.of(0), _ -> {
            int attempt = attemptCount.incrementAndGet();
            CompletableFuture<Integer> result = new CompletableFuture<>();
            var _ = clock.schedule(() -> result.complete(attempt), attempt == 1 ? 5 : 1, SECONDS);
            return ObservedFuture.<Integer>observe(result, (_, _) -> null, (error, _) -> error, discarded::add);
        });
        while (clock.fireNext()) {
            // The losing attempt ends after the job.
        }

        assertThat(job.resultNow()).containsExactly(2);
        assertThat(discarded).containsOnly(1);
    }
}
