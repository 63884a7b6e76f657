package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.Blocking;
import dev.inflight.Job;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.StrategyFor;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.Probe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;

/** Outcomes, gatherers and checkpoints, on every strategy. */
class RunMethodContractTest {
    private final ManualOperation operation = new ManualOperation();
    private final RuntimeException failure = new IllegalStateException("expected failure");

    @EveryStrategy
    void everyInputGetsItsValueOrItsErrorInOrder(Subject subject) {
        CompletableFuture<Outcomes<Integer, Integer>> result = subject.createStrategy(3)
                .mapOutcomes(createInputs(6), input -> switch (input) {
                    case 2 -> throw failure;
                    case 3 -> null;
                    default -> operation.apply(input);
                });
        operation.fail(0, failure);
        operation.succeedAll();

        List<Outcome<Integer, Integer>> all = result.getNow(null).all();
        assertThat(all).extracting(Outcome::index).containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
        assertThat(all).extracting(Outcome::succeeded).containsExactly(false, true, false, false, true, true);
        assertThat(all.get(4).value()).isEqualTo(4);
        assertThat(all.get(2).error()).containsSame(failure);
        assertThatThrownBy(all.getFirst()::value).hasCause(failure);
        assertThat(result.join().failures()).hasSize(3);
    }

    @EveryStrategy
    void maxFailuresStopsTheJobAndKeepsCompletedOutcomes(Subject subject) {
        Outcomes<Integer, Integer> outcomes = subject.createStrategy(3)
                .<Integer, Integer>mapOutcomes(
                        createInputs(99), input -> input < 4 ? completedFuture(input) : failedFuture(failure), 2)
                .getNow(null);

        assertThat(outcomes.finished()).hasSize(7);
        assertThat(outcomes.finished())
                .filteredOn(outcome -> !outcome.succeeded())
                .hasSize(3);
        assertThat(outcomes.failures())
                .map(Outcome::input)
                .isEqualTo(createInputs(99).subList(4, 99));
        assertThat(outcomes.stoppedBy()).containsSame(failure);
        assertThatThrownBy(outcomes::all).hasCause(failure);
    }

    @EveryStrategy
    void aGathererPushesResultsInOrderWithinTheLimit(Subject subject) {
        for (int bufferSize : new int[] {1, 7, 600, Integer.MAX_VALUE}) {
            Probe probe = new Probe();
            Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> {
                probe.recordStart();
                probe.recordEnd();
                return input;
            });
            assertThat(createInputs(700).stream()
                            .gather(subject.createStrategy(5).toGatherer(operation, bufferSize)))
                    .isEqualTo(createInputs(700));
            assertThat(probe.getPeak()).isLessThanOrEqualTo(subject.getExpectedPeak(5, Math.min(700, bufferSize)));
        }
    }

    @EveryStrategy
    void aRerunSkipsWhatSucceededAndKeepsTheIndexes(Subject subject, @TempDir Path directory) {
        Path path = directory.resolve("job.checkpoint");
        StrategyFor<Integer> strategy =
                subject.createStrategy(3).withCheckpoint(path, (Integer input) -> "id" + input, () -> {});
        strategy.forEachOutcome(
                        createInputs(60),
                        input -> input % 3 == 0 ? failedFuture(new IOException()) : completedFuture(input),
                        _ -> {})
                .join();

        List<Outcome<Integer, Integer>> outcomes = new ArrayList<>();
        Job<Integer, Integer, Void> rerun = strategy.forEachOutcome(
                createInputs(60).reversed(), Blocking.of((Integer input) -> input), outcomes::add);
        rerun.join();
        assertThat(outcomes)
                .hasSize(20)
                .allMatch(outcome -> outcome.value() % 3 == 0 && outcome.index() == 59 - outcome.value());
        assertProgress(rerun, 60, 60, 0);
        List<Integer> calledInputs = new ArrayList<>();
        strategy.forEach(createInputs(61), input -> completedFuture(calledInputs.add(input)))
                .join();
        assertThat(calledInputs).containsExactly(60);
    }
}
