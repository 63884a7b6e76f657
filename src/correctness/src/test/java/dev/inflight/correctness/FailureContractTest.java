package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Strategy;
import dev.inflight.contender.Trait;
import dev.inflight.testing.ManualOperation;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The contract when an operation fails or the caller cancels. */
class FailureContractTest {
    private final ManualOperation operation = new ManualOperation();
    private final RuntimeException failure = new IllegalStateException("expected failure");

    @EveryStrategy
    void aFailedStageStopsTheJobWithItsCause(Subject subject) {
        assertThat(runAndStop(subject, result -> operation.fail(0, failure))).isSameAs(failure);
    }

    @EveryStrategy
    void aCancelledStageStopsTheJob(Subject subject) {
        assertThat(runAndStop(subject, result -> operation.getStage(0).cancel(false)))
                .isInstanceOf(CancellationException.class);
    }

    @EveryStrategy
    void cancellingTheResultStopsTheJob(Subject subject) {
        assertThat(runAndStop(subject, result -> result.cancel(false))).isInstanceOf(CancellationException.class);
    }

    @EveryStrategy
    void aTimeoutOnTheResultStopsTheJobBeforeDependentsRun(Subject subject) {
        assertThat(runAndStop(
                        subject,
                        result -> result.orTimeout(1, TimeUnit.NANOSECONDS)
                                .exceptionally(error -> null)
                                .join()))
                .isInstanceOf(TimeoutException.class);
    }

    @EveryStrategy
    void aWrappedCauseIsUnwrapped(Subject subject) {
        CompletableFuture<?> result = subject.createStrategy(3)
                .map(createInputs(9), input -> operation.apply(input).thenApply(x -> x));
        operation.fail(0, failure);
        assertThat(getError(result)).isSameAs(failure);
    }

    @EveryStrategy
    void aFailureBehindAPendingInputIsReportedImmediatelyOrInInputOrder(Subject subject) {
        CompletableFuture<?> result = subject.createStrategy(3).map(createInputs(9), operation);
        if (subject.getExpectedPeak(3, 9) == 1) {
            // Input 1 starts only after input 0 has completed.
            operation.succeed(0);
        }
        operation.fail(1, failure);
        if (subject.getExpectedPeak(3, 9) > 1 && !subject.contender().has(Trait.FAILS_FAST)) {
            assertThat(result).isNotDone();
            operation.succeed(0);
        }
        assertThat(getError(result)).isSameAs(failure);
        assertThat(operation.getPendingInputs()).isEmpty();
    }

    @EveryStrategy
    void anOperationThatThrowsStopsTheJob(Subject subject) {
        Error thrown = new AssertionError("even an error");
        assertThat(failAtThirdInput(subject, input -> {
                    throw thrown;
                }))
                .isSameAs(thrown);
    }

    @EveryStrategy
    void aStageThatHasAlreadyFailedStopsTheJob(Subject subject) {
        assertThat(failAtThirdInput(subject, input -> CompletableFuture.failedFuture(failure)))
                .isSameAs(failure);
    }

    @EveryStrategy
    void aNullStageStopsTheJob(Subject subject) {
        assertThat(failAtThirdInput(subject, input -> null))
                .isInstanceOf(NullPointerException.class)
                .hasMessageContaining("returned null");
    }

    @EveryStrategy
    void anIteratorThatThrowsStopsTheJob(Subject subject) {
        Iterable<Integer> failing = () -> createInputs(9).stream()
                .peek(input -> {
                    if (input == 7) {
                        throw failure;
                    }
                })
                .iterator();
        CompletableFuture<?> result = subject.createStrategy(3).map(failing, operation);
        operation.succeedAll();
        assertThat(getError(result)).isSameAs(failure);
        assertThat(operation.startedInputs).allMatch(input -> input < 7);
    }

    @EveryStrategy
    void anIterableThatThrowsFailsTheResult(Subject subject) {
        Iterable<Integer> failing = () -> {
            throw failure;
        };
        assertThat(getError(subject.createStrategy(3).map(failing, operation))).isSameAs(failure);
    }

    @Test
    void awaitEachReportsTheEarliestFailureInInputOrder() {
        CompletableFuture<?> result = Strategy.awaitEach().map(createInputs(4), operation);
        operation.fail(2, new ArithmeticException());
        operation.fail(1, failure);
        operation.succeed(0);
        assertThat(getError(result)).isSameAs(failure);
    }

    @Test
    void aFailureDoesNotWaitForAnOperationThatIsStillRunning() {
        CompletableFuture<?>[] result = new CompletableFuture<?>[1];
        boolean[] failedDuringOperation = new boolean[1];
        result[0] = Strategy.pool(2).map(createInputs(9), input -> {
            if (input == 2) {
                operation.fail(1, failure);
                failedDuringOperation[0] = result[0].isCompletedExceptionally();
            }
            return operation.apply(input);
        });
        operation.succeed(0);
        assertThat(failedDuringOperation[0]).isTrue();
        assertThat(operation.getStage(2)).isCancelled();
        assertThat(operation.startedInputs).containsExactly(0, 1, 2);
    }

    /** Asserts that no further call starts, and that calls in flight are cancelled before dependents run. */
    private Throwable runAndStop(Subject subject, Consumer<CompletableFuture<List<Integer>>> stop) {
        CompletableFuture<List<Integer>> result = subject.createStrategy(3).map(createInputs(9), operation);
        CompletableFuture<List<Integer>> pendingAtCompletion =
                result.handle((value, error) -> operation.getPendingInputs());
        stop.accept(result);
        assertThat(pendingAtCompletion.join()).isEmpty();
        assertThat(operation.startedInputs).hasSize(subject.getExpectedPeak(3, 9));
        assertThat(operation.startedInputs.stream().skip(1))
                .allMatch(input -> operation.getStage(input).isCancelled());
        return getError(result);
    }

    private Throwable failAtThirdInput(Subject subject, Function<Integer, CompletableFuture<Integer>> thirdOperation) {
        AtomicInteger calls = new AtomicInteger();
        CompletableFuture<?> result = subject.createStrategy(3)
                .map(
                        createInputs(9),
                        input -> calls.incrementAndGet() == 3 ? thirdOperation.apply(input) : completedFuture(input));
        assertThat(calls).hasValue(3);
        return getError(result);
    }
}
