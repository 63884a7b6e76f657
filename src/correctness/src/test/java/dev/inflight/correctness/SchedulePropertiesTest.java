package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.simulation.Timeline;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.Delays;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class SchedulePropertiesTest {
    @Property(seed = "1", tries = 200)
    void everyStrategyKeepsItsLimitAndCallsEachInput(
            @ForAll @Size(max = 60) List<@IntRange(min = 1, max = 50) Integer> millis,
            @ForAll @IntRange(min = 1, max = 12) int limit) {
        for (Contender strategy : Contender.listStrategies()) {
            Timeline timeline = simulate(strategy, millis, limit);
            int getMaxInFlight = strategy.getMaxInFlight(limit);
            assertThat(timeline.peak()).isBetween(Math.min(millis.size(), getMaxInFlight), getMaxInFlight);
            assertThat(timeline.calls()).hasSizeBetween(millis.size(), strategy.getMaxCallCount(millis.size()));
            assertThat(timeline.calls().stream()
                            .map(Timeline.Call::input)
                            .distinct()
                            .toList())
                    .isEqualTo(ManualOperation.createInputs(millis.size()));
        }
    }

    @Property(seed = "2", tries = 200)
    void thePoolIsIdealAndNoSlowerThanWindowBatchesAndSequential(
            @ForAll @Size(max = 60) List<@IntRange(max = 50) Integer> millis,
            @ForAll @IntRange(min = 1, max = 12) int limit) {
        List<Long> makespans =
                List.of(Contender.POOL, Contender.WINDOW, Contender.BATCHES, Contender.SEQUENTIAL).stream()
                        .map(strategy -> simulate(strategy, millis, limit).makespanNanos())
                        .toList();
        assertThat(makespans).isSorted().startsWith(toDelays(millis).getIdealNanos(limit));
    }

    @Property(seed = "3", tries = 200)
    void anyMixOfStagesInAnyOrderGivesInputOrder(
            @ForAll @Size(max = 40) List<Boolean> complete,
            @ForAll @Size(40) List<@IntRange(max = 99) Integer> choices,
            @ForAll @IntRange(min = 1, max = 8) int limit) {
        for (Subject subject : Subject.listAll()) {
            ManualOperation operation = new ManualOperation();
            List<Integer> inputs = ManualOperation.createInputs(complete.size());
            CompletableFuture<List<Integer>> result = subject.createStrategy(limit)
                    .map(
                            inputs,
                            input -> complete.get(input)
                                    ? CompletableFuture.completedFuture(input)
                                    : operation.apply(input));
            for (int step = 0; !result.isDone(); step++) {
                List<Integer> pending = operation.getPendingInputs();
                operation.succeed(pending.get(choices.get(step) % pending.size()));
            }
            assertThat(result).isCompletedWithValue(inputs);
            assertThat(operation.counter.getPeak()).isLessThanOrEqualTo(subject.getExpectedPeak(limit, inputs.size()));
        }
    }

    private static Timeline simulate(Contender strategy, List<Integer> millis, int limit) {
        return Timeline.of(strategy, toDelays(millis), limit, Duration.ofMillis(20));
    }

    private static Delays toDelays(List<Integer> millis) {
        return Delays.ofMillis(millis.stream().mapToDouble(delay -> delay).toArray());
    }
}
