package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static dev.inflight.testing.TestFutures.wrapAsForeignStage;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Trait;
import dev.inflight.testing.ManualOperation;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The contract while nothing fails. {@link ContenderIT} has order, limit and threads. */
class ResultsContractTest {
    private final ManualOperation operation = new ManualOperation();

    @EveryStrategy
    void nullInputsAndResultsKeepTheirIndex(Subject subject) {
        List<Integer> inputs = subject.contender().hasPrerequisite() ? createInputs(3) : Arrays.asList(0, null, 2);
        assertThat(subject.createStrategy(2)
                        .map(inputs, input -> completedFuture(input == null || input == 1 ? null : "#" + input)))
                .isCompletedWithValue(Arrays.asList("#0", null, "#2"));
    }

    @EveryStrategy
    void emptyInputGivesAnEmptyList(Subject subject) {
        assertThat(subject.createStrategy(2).map(List.<Integer>of(), operation)).isCompletedWithValue(List.of());
        assertThat(subject.createStrategy(2).forEach(List.<Integer>of(), operation))
                .isCompletedWithValue(null);
    }

    @EveryStrategy
    void rejectsALimitBelowOneAndNamesTheValue(Subject subject) {
        if (subject.contender().getMaxInFlight(2) == 2) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> subject.createStrategy(0))
                    .withMessageContaining("was 0");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> subject.createStrategy(-7))
                    .withMessageContaining("was -7");
        }
    }

    @EveryStrategy
    void acceptsTheMaximumLimit(Subject subject) {
        CompletableFuture<List<Integer>> result =
                subject.createStrategy(Integer.MAX_VALUE).map(createInputs(50), operation);
        assertThat(operation.startedInputs).hasSize(subject.getExpectedPeak(Integer.MAX_VALUE, 50));
        operation.succeedAll();
        assertThat(result).isCompletedWithValue(createInputs(50));
    }

    @EveryStrategy
    void forEachCompletesWithItsLastOperation(Subject subject) {
        CompletableFuture<Void> result = subject.createStrategy(2).forEach(createInputs(2), operation);
        operation.succeed(0);
        assertThat(result).isNotDone();
        operation.succeed(1);
        assertThat(result).isCompletedWithValue(null);
    }

    @EveryStrategy
    void operationsStartInInputOrder(Subject subject) {
        CompletableFuture<?> result = subject.createStrategy(3).map(createInputs(20), operation);
        while (!result.isDone()) {
            List<Integer> pending = operation.getPendingInputs();
            operation.succeed(pending.getLast());
        }
        assertThat(operation.startedInputs.equals(createInputs(20))).isEqualTo(subject.contender() != Contender.CHAIN);
    }

    @EveryStrategy
    void anInfiniteInputIsReadLazily(Subject subject) {
        if (subject.contender().has(Trait.LAZY)) {
            AtomicInteger readCount = new AtomicInteger();
            Iterable<Integer> infiniteInputs =
                    () -> Stream.generate(readCount::getAndIncrement).iterator();
            assertThat(subject.createStrategy(3).forEach(infiniteInputs, operation))
                    .isNotDone();
            // Each lane prefetches one input, and a job calls hasNext before it queues for a shared permit.
            int prefetchCount =
                    subject.contender() == Contender.CHAIN ? 3 : subject.name().contains("shared") ? 1 : 0;
            assertThat(readCount).hasValue(subject.getExpectedPeak(3, 99) + prefetchCount);
        }
    }

    @EveryStrategy
    void acceptsAnIterableOfUnknownSize(Subject subject) {
        List<Integer> all = createInputs(5000);
        assertThat(subject.createStrategy(7)
                        .<Integer, Integer>map(() -> all.stream().iterator(), CompletableFuture::completedFuture))
                .isCompletedWithValue(all);
    }

    @EveryStrategy
    void acceptsAnyCompletionStage(Subject subject) {
        CompletableFuture<List<Integer>> result =
                subject.createStrategy(2).map(createInputs(6), input -> wrapAsForeignStage(operation.apply(input)));
        operation.succeedAll();
        assertThat(result).isCompletedWithValue(createInputs(6));
    }

    @EveryStrategy
    void aStageThatCannotBeCancelledDoesNotHideTheFailure(Subject subject) {
        CompletableFuture<?> result =
                subject.createStrategy(2).map(createInputs(6), input -> wrapAsForeignStage(operation.apply(input)));
        operation.fail(0, new ArithmeticException());
        assertThat(getError(result)).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void theLimitIsPerCallSoAStrategyCanBeNested() {
        StrategyFor<Object> pool = Strategy.pool(2);
        CompletableFuture<List<List<Integer>>> result =
                pool.map(List.of(0, 10, 20), base -> pool.map(List.of(base, base + 1, base + 2), operation));
        assertThat(operation.startedInputs).containsExactly(0, 1, 10, 11);
        operation.succeedAll();
        assertThat(result).isCompletedWithValue(List.of(List.of(0, 1, 2), List.of(10, 11, 12), List.of(20, 21, 22)));
    }

    @Test
    void anOperationMayCompleteAnEarlierStage() {
        CompletableFuture<List<Integer>> result = Strategy.pool(2).map(createInputs(5), input -> {
            if (input > 0) {
                operation.succeed(input - 1);
            }
            return operation.apply(input);
        });
        operation.succeed(4);
        assertThat(result).isCompletedWithValue(createInputs(5));
    }

    @Test
    void longestFirstStartsByDescendingCostAndKeepsInputOrder() {
        List<Integer> inputs = List.of(3, 9, 1, 19, 5);
        CompletableFuture<List<Integer>> result =
                Strategy.poolLongestFirst(2, (Integer input) -> input % 10).map(inputs, operation);
        operation.succeedAll();
        assertThat(operation.startedInputs).containsExactly(9, 19, 5, 3, 1);
        assertThat(result).isCompletedWithValue(inputs);
    }
}
