package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.wrapAsForeignStage;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.testing.ManualOperation;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedLimitTest {
    private final ManualOperation operation = new ManualOperation();
    private final SharedLimit limit =
            SharedLimit.builder().inFlight(1).startingWaitersInline().build();

    @Test
    void jobsAndSingleCallsAreServedRoundRobinInArrivalOrder() {
        CompletableFuture<List<Integer>> first = Strategy.pool(limit).map(List.of(0, 1, 2), operation);
        CompletableFuture<Integer> single = startCall(50);
        CompletableFuture<List<Integer>> second = Strategy.pool(limit).map(List.of(10, 11), operation);
        operation.succeedAll();

        assertThat(operation.startedInputs).containsExactly(0, 1, 50, 10, 2, 11);
        assertThat(operation.counter.getPeak()).isOne();
        assertThat(first).isCompletedWithValue(List.of(0, 1, 2));
        assertThat(second).isCompletedWithValue(List.of(10, 11));
        assertThat(single).isCompletedWithValue(50);
    }

    @Test
    void raisingTheLimitStartsWaitersAndLoweringItCancelsNothing() {
        CompletableFuture<?> job = Strategy.pool(limit).map(createInputs(9), operation);
        limit.setLimit(3);
        assertThat(operation.getPendingInputs()).containsExactly(0, 1, 2);
        limit.setLimit(1);
        operation.succeed(0);
        operation.succeed(1);
        assertThat(operation.getPendingInputs()).containsExactly(2);
        operation.succeed(2);
        assertThat(operation.getPendingInputs()).containsExactly(3);
        assertThat(job).isNotDone();
        assertThatIllegalArgumentException().isThrownBy(() -> limit.setLimit(0));
        assertThat(limit.limit()).isOne();
    }

    @Test
    void noFailureLeaksOrDuplicatesAPermit() {
        Iterable<Integer> throwsOnNext = () -> new Iterator<>() {
            @Override
            public boolean hasNext() {
                return true;
            }

            @Override
            public Integer next() {
                throw new ArithmeticException();
            }
        };
        CompletableFuture<Integer> cancelledInFlight = startCall(0);
        List<CompletableFuture<?>> failing = List.of(
                limit.call(() -> {
                    throw new ArithmeticException();
                }),
                limit.call(() -> null),
                limit.call(() -> CompletableFuture.failedFuture(new ArithmeticException())),
                Strategy.pool(limit).map(throwsOnNext, operation),
                startCall(1));
        failing.get(4).cancel(false);
        cancelledInFlight.cancel(false);

        assertThat(failing).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(operation.startedInputs).containsExactly(0);
        assertThat(limit.inFlight()).isZero();
        assertThat(List.of(startCall(2), startCall(3))).noneMatch(CompletableFuture::isDone);
        assertThat(operation.getPendingInputs()).containsExactly(2);
    }

    @Test
    void aStageThatIgnoresCancellationHoldsItsPermitUntilItCompletes() {
        limit.call(() -> wrapAsForeignStage(operation.apply(0))).cancel(true);
        CompletableFuture<Integer> next = startCall(1);
        assertThat(operation.startedInputs).containsExactly(0);
        operation.succeedAll();
        assertThat(next).isCompletedWithValue(1);
    }

    @Test
    void aLongQueueOfCompletedStagesDoesNotRecurse() {
        CompletableFuture<Integer> head = startCall(0);
        List<CompletableFuture<Integer>> queued = IntStream.range(0, 100_000)
                .mapToObj(input -> limit.<Integer>call(() -> completedFuture(input)))
                .toList();
        operation.succeed(0);
        assertThat(head).isCompleted();
        assertThat(queued.stream().map(call -> call.getNow(-1)).toList().equals(createInputs(100_000)))
                .isTrue();
    }

    @Test
    void aNestedCallWaitsForASecondPermit() {
        CompletableFuture<Integer> outer = limit.call(() -> startCall(0));
        assertThat(operation.startedInputs).isEmpty();
        outer.cancel(false);
        assertThat(operation.startedInputs).isEmpty();
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void aPlainPoolAroundSharedCallsIsSafe() {
        CompletableFuture<List<Integer>> job = Strategy.pool(5).map(createInputs(9), this::startCall);
        operation.succeedAll();
        assertThat(job).isCompletedWithValue(createInputs(9));
        assertThat(operation.counter.getPeak()).isOne();
    }

    private CompletableFuture<Integer> startCall(int input) {
        return limit.call(() -> operation.apply(input));
    }
}
