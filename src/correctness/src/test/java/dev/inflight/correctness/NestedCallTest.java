package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Blocking;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.Await;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.SimulatedClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call made inside an operation that holds a permit of the same limit. */
class NestedCallTest {
    private final SimulatedClock clock = new SimulatedClock();
    private final SharedLimit limit =
            SharedLimit.builder().inFlight(2).timedBy(clock).build();
    private final FakeOperation server = new FakeOperation(clock, input -> TimeUnit.SECONDS.toNanos(5));

    @ParameterizedTest
    @ValueSource(strings = {"call", "job", "job of calls", "derived stage"})
    void aDeadlockedCallFailsAndNamesTheCause(String nestedKind) {
        limit.setLimit(1);
        CompletableFuture<?> job = Strategy.pool(limit).forEach(createInputs(9), input -> switch (nestedKind) {
            case "call" -> startCall(input);
            case "job" -> Strategy.pool(limit).map(createInputs(3), server);
            case "job of calls" -> Strategy.pool(2).map(createInputs(3), this::startCall);
            default -> startCall(input).thenApply(x -> x);
        });
        clock.runUntilDone(job);
        assertFailsWithNestedCallError(job);
        while (clock.fireNext()) {
            // A grant to a cancelled call may still be scheduled.
        }
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void detectsADeadlockAmongSeveralPermitHolders() {
        CompletableFuture<?> job = Strategy.pool(limit)
                .forEach(createInputs(9), input -> Strategy.pool(limit).map(createInputs(3), server));
        CompletableFuture<?> otherCall = limit.call(() -> startCall(0));
        clock.runUntilDone(job);
        clock.runUntilDone(otherCall);
        assertFailsWithNestedCallError(job);
    }

    @Test
    void detectsADeadlockInsideABlockingFunction() {
        SharedLimit realTimeLimit = SharedLimit.of(1);
        CompletableFuture<?> job = Strategy.pool(realTimeLimit)
                .map(
                        createInputs(1),
                        Blocking.of(input ->
                                realTimeLimit.call(() -> completedFuture(input)).join()));
        assertThat(job).failsWithin(Await.TIMEOUT);
        assertFailsWithNestedCallError(job);
    }

    @Test
    void aLongWaitWithoutDeadlockSucceeds() {
        CompletableFuture<Integer> slowHolder = startCall(0);
        CompletableFuture<Integer> nested = limit.call(() -> startCall(1));
        clock.runUntilDone(nested);
        assertThat(slowHolder).isCompleted();
        assertThat(nested).isCompletedWithValue(1);
    }

    @Test
    void aCallThatItsOperationDoesNotAwaitSucceeds() {
        limit.setLimit(1);
        List<CompletableFuture<Integer>> detachedCalls = new ArrayList<>();
        clock.runUntilDone(limit.call(() -> {
            detachedCalls.add(startCall(1));
            return server.apply(0);
        }));
        clock.runUntilDone(detachedCalls.getFirst());
        assertThat(detachedCalls.getFirst()).isCompletedWithValue(1);
    }

    private CompletableFuture<Integer> startCall(int input) {
        return limit.call(() -> server.apply(input));
    }

    private static void assertFailsWithNestedCallError(CompletableFuture<?> job) {
        assertThat(getError(job)).isInstanceOf(IllegalStateException.class).hasMessageContaining("nested call");
    }
}
