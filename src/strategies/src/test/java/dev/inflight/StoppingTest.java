package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static dev.inflight.testing.TestFutures.getError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.ManualOperation;
import dev.inflight.testing.NonCancellableFuture;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the ledger and the progress report for a job that terminates early. */
@SuppressWarnings("FutureReturnValueIgnored")
class StoppingTest {
    private final ManualOperation operation = new ManualOperation();
    private final RuntimeException failure = new IllegalStateException("expected failure");
    private final List<Object> received = new ArrayList<>();
    private final Strategy pool = Strategy.pool(2);

    @SuppressWarnings("StreamToIterable")
    private final Iterable<Integer> singleUseInputs = createInputs(6).stream()::iterator;

    @Test
    void stopLetsCallsFinishAndReportsNoPartialResultAsComplete() {
        Job<Integer, Integer, List<Integer>> job = pool.map(singleUseInputs, operation);
        job.stop();
        assertThat(job).isNotDone();
        assertThat(operation.getPendingInputs()).containsExactly(0, 1);
        operation.succeedAll();

        assertThat(getError(job)).isInstanceOf(CancellationException.class);
        Ledger<Integer, Integer> ledger = job.ledger().getNow(null);
        assertThat(ledger.finished()).extracting(Outcome::value).containsExactly(0, 1);
        assertThat(ledger.cutOff()).isEmpty();
        assertThat(toList(ledger.notStarted())).containsExactly(2, 3, 4, 5);
        assertThat(toList(ledger.remaining())).containsExactly(2, 3, 4, 5);
        assertThat(toList(job.ledger().getNow(null).notStarted())).containsExactly(2, 3, 4, 5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"succeeds", "fails", "is cancelled"})
    void aCallbackOnTheJobOrOnItsLedgerFindsTheOtherComplete(String termination) {
        Job<Integer, Integer, List<Integer>> job = pool.map(createInputs(2), operation);
        CompletableFuture<?> ledger = job.ledger();
        CompletableFuture<Boolean> jobWasDone = ledger.thenApply(_ -> job.isDone());
        CompletableFuture<Boolean> ledgersWereDone =
                job.handle((value, error) -> ledger.isDone() && job.ledger().isDone());
        switch (termination) {
            case "succeeds" -> operation.succeedAll();
            case "fails" -> operation.fail(0, failure);
            default -> job.cancel(true);
        }
        assertThat(jobWasDone).isCompletedWithValue(true);
        assertThat(ledgersWereDone).isCompletedWithValue(true);
    }

    @Test
    void stopWithNoRemainingInputGivesTheCompleteResult() {
        Job<Integer, Integer, List<Integer>> job = pool.map(createInputs(2), operation);
        job.stop();
        operation.succeedAll();
        job.stop();
        assertThat(job).isCompletedWithValue(createInputs(2));
        assertThat(job.ledger().getNow(null).stoppedBy()).isEmpty();
    }

    @Test
    void aStoppedMapOutcomesReturnsCompletedOutcomesWithTheirInputs() {
        Job<String, Integer, Outcomes<String, Integer>> job =
                pool.mapOutcomes(List.of("0", "1", "2"), text -> operation.apply(Integer.valueOf(text)));
        job.stop();
        operation.fail(1, failure);
        operation.succeed(0);
        Outcomes<String, Integer> outcomes = job.getNow(null);
        assertThat(outcomes.finished()).extracting(Outcome::input).containsExactly("0", "1");
        assertThat(outcomes.stoppedBy()).containsInstanceOf(CancellationException.class);
        assertThatThrownBy(outcomes::all).isInstanceOf(RuntimeException.class);
        assertThat(toList(job.ledger().getNow(null).remaining())).containsExactly("1", "2");
    }

    @Test
    void aTimeoutOnTheWholeJobLosesNoResult() {
        Job<Integer, Integer, Outcomes<Integer, Integer>> job = pool.mapOutcomes(singleUseInputs, operation);
        operation.succeed(1);
        operation.fail(2, failure);
        assertProgress(job, 4, 1, 1);
        assertThat(job.ledger()).isNotDone();
        job.orTimeout(1, TimeUnit.NANOSECONDS);

        Ledger<Integer, Integer> ledger = job.ledger().join();
        job.exceptionally(error -> null).join();
        assertThat(ledger.finished()).extracting(Outcome::input).containsExactly(1, 2);
        assertThat(ledger.cutOff()).containsExactly(0, 3);
        assertThat(toList(ledger.remaining())).containsExactly(0, 2, 3, 4, 5);
        assertThat(ledger.stoppedBy()).containsInstanceOf(TimeoutException.class);
    }

    @Test
    void aCallbackOnTheLedgerSeesTheCauseOfAnExternalCompletion() {
        Job<Integer, Integer, List<Integer>> job = pool.map(singleUseInputs, operation);
        CompletableFuture<Optional<Throwable>> stopCause = job.ledger().thenApply(Ledger::stoppedBy);
        job.completeExceptionally(failure);
        assertThat(stopCause.getNow(null)).containsSame(failure);
    }

    @Test
    void aCallbackOnTheJobCanJoinTheLedgerHoweverTheJobEnded() {
        Job<Integer, Integer, List<Integer>> job = pool.map(singleUseInputs, operation);
        CompletableFuture<Boolean> ledgerWasDone =
                job.handle((value, error) -> job.ledger().isDone());
        operation.fail(0, failure);
        assertThat(ledgerWasDone).isCompletedWithValue(true);

        Job<Integer, Integer, List<Integer>> cancelled = pool.map(createInputs(6), operation);
        ledgerWasDone = cancelled.handle((value, error) -> cancelled.ledger().isDone());
        cancelled.cancel(true);
        assertThat(ledgerWasDone).isCompletedWithValue(true);
    }

    @Test
    void aResultAfterCompletionIsIgnored() {
        NonCancellableFuture<Integer> late = new NonCancellableFuture<>();
        Job<Integer, Integer, List<Integer>> job = pool.map(createInputs(1), input -> late);
        job.cancel(true);
        late.complete(0);
        assertThat(job.ledger().getNow(null).cutOff()).containsExactly(0);
        assertThat(job.ledger().getNow(null).finished()).isEmpty();
        assertProgress(job, 1, 0, 0);
    }

    @Test
    void noListenerCallStartsAfterACancelAndTheLedgerHasUndeliveredOutcomes() {
        AtomicReference<Job<Integer, Integer, Void>> job = new AtomicReference<>();
        job.set(Strategy.pool(4).forEachOutcome(singleUseInputs, operation, outcome -> {
            received.add(outcome.input());
            operation.succeed(1);
            operation.succeed(2);
            job.get().cancel(true);
        }));
        operation.succeed(0);
        assertThat(received).containsExactly(0);
        Ledger<Integer, Integer> ledger = job.get().ledger().getNow(null);
        assertThat(ledger.finished()).extracting(Outcome::value).containsExactly(1, 2);
        assertThat(toList(ledger.remaining())).containsExactly(1, 2, 3, 4, 5);
    }

    @Test
    void aListenerThatThrewIsNotCalledAgain() {
        Job<Integer, Integer, Void> job = pool.forEachOutcome(singleUseInputs, operation, outcome -> {
            received.add(outcome.input());
            operation.succeed(1);
            throw failure;
        });
        operation.succeed(0);
        assertThat(getError(job)).isSameAs(failure);
        assertThat(received).containsExactly(0);
        assertThat(toList(job.ledger().getNow(null).remaining())).isEqualTo(createInputs(6));
    }

    private static <T> List<T> toList(Iterable<T> singleUseInputs) {
        List<T> all = new ArrayList<>();
        singleUseInputs.forEach(all::add);
        return all;
    }
}
