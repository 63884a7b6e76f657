package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.ManualOperation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutcomesTest {
    private final ManualOperation operation = new ManualOperation();
    private final RuntimeException failure = new IllegalStateException("expected failure");

    @Test
    void aCallCancelledByTheStopHasNoOutcome() {
        CompletableFuture<Outcomes<Integer, Integer>> result =
                Strategy.pool(3).mapOutcomes(createInputs(9), operation, 0);
        operation.succeed(1);
        operation.fail(2, failure);

        assertThat(result.getNow(null).finished()).extracting(Outcome::index).containsExactly(1L, 2L);
        assertThat(operation.getStage(0)).isCancelled();
        assertThat(operation.startedInputs).containsExactly(0, 1, 2, 3);
    }

    @Test
    void anIteratorThatThrowsLosesNoFinishedResult() {
        Iterable<Integer> failing =
                () -> Stream.of("1", "2", "x").map(Integer::valueOf).iterator();
        var job = Strategy.pool(3).<Integer, Integer>mapOutcomes(failing, CompletableFuture::completedFuture);

        assertThat(getError(job)).isInstanceOf(NumberFormatException.class);
        assertThat(job.ledger().getNow(null).finished())
                .extracting(Outcome::value)
                .containsExactly(1, 2);
        assertThatThrownBy(() -> job.ledger().getNow(null).remaining().forEach(_ -> {}))
                .hasCauseInstanceOf(NumberFormatException.class);
    }

    @Test
    void theListenerReceivesOutcomesInCompletionOrder() {
        List<String> received = new ArrayList<>();
        CompletableFuture<Void> result = Strategy.pool(3)
                .forEachOutcome(createInputs(3), operation, outcome -> received.add(outcome.toString()));
        operation.succeed(2);
        operation.fail(1, failure);
        assertThat(received).containsExactly("2: 2", "1 failed: " + failure);
        operation.succeed(0);
        assertThat(result).isCompletedWithValue(null);
    }

    @Test
    void theListenerReceivesTheFailureThatExceedsMaxFailures() {
        List<Outcome<Integer, Integer>> received = new ArrayList<>();
        CompletableFuture<Void> result =
                Strategy.pool(3).<Integer, Integer>forEachOutcome(createInputs(9), operation, 0, received::add);
        operation.fail(1, failure);
        assertThat(received).extracting(Outcome::index).containsExactly(1L);
        assertThat(getError(result)).isSameAs(failure);
    }

    @Test
    void aListenerThatThrowsStopsTheJob() {
        CompletableFuture<Void> result = Strategy.pool(3).forEachOutcome(createInputs(9), operation, outcome -> {
            throw failure;
        });
        operation.succeed(1);
        assertThat(getError(result)).isSameAs(failure);
        assertThat(operation.getPendingInputs()).isEmpty();
    }

    @Test
    void rejectsNegativeMaxFailures() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.pool(3).mapOutcomes(createInputs(1), operation, -1))
                .withMessageContaining("maxFailures");
    }
}
