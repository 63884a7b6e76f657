package dev.inflight;

import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job ends while its owner is on its way to a permit. */
@Timeout(60)
class EndWhileAcquiringTest {
    @ParameterizedTest
    @CsvSource({"fail, 1", "fail, 2", "stop, 2", "cancel, 2"})
    void nothingStartsAndTheCallerDoesNotWaitForTheOwner(String end, int permitCount) throws Exception {
        SharedLimit limit = SharedLimit.builder()
                .inFlight(permitCount)
                .budget(10, ofDays(1))
                .build();
        CompletableFuture<Integer> first = new CompletableFuture<>();
        CompletableFuture<Void> weighing = new CompletableFuture<>();
        AtomicBoolean ended = new AtomicBoolean();
        List<Integer> started = new CopyOnWriteArrayList<>();
        Job<Integer, Integer, List<Integer>> job;
        try (ExecutorService starter = Executors.newSingleThreadExecutor()) {
            // An input is weighed just before the job asks for its permit.
            job = Strategy.pool(limit)
                    .startingOn(starter)
                    .weighing((Integer input) -> {
                        while (input == 1 && !ended.get()) {
                            weighing.complete(null);
                            Thread.onSpinWait();
                        }
                        return 1;
                    })
                    .map(List.of(0, 1), input -> {
                        started.add(input);
                        return first;
                    });
            weighing.get();
            switch (end) {
                case "fail" -> first.completeExceptionally(new ArithmeticException());
                case "stop" -> job.stop();
                default -> job.cancel(true);
            }
            ended.set(true);
            starter.submit(() -> first.complete(0)).get();
        }

        assertThat(started).containsExactly(0);
        assertThat(job.ledger().get().notStarted()).containsExactly(1);
        assertThat(limit.inFlight()).isZero();
    }
}
