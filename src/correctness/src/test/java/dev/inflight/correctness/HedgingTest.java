package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.wrapAsForeignStage;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.Blocking;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.contender.Contender;
import dev.inflight.simulation.Timeline;
import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Probe;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.commons.statistics.descriptive.Median;
import org.junit.jupiter.api.Test;

class HedgingTest {
    private static final Duration HEDGE_AGE = Duration.ofMillis(10);

    private final SimulatedClock clock = new SimulatedClock();
    private final ManualOperation operation = new ManualOperation();
    private final Strategy hedged = Strategy.poolHedged(2, HEDGE_AGE, clock, 1).cancellingLosers();
    private final RuntimeException failure = new IllegalStateException("expected failure");

    @Test
    void aHedgeThatSucceedsWhileTheJobIsCancelledIsNotAlsoCutOff() {
        CompletableFuture<Integer> first = new CompletableFuture<>();
        CompletableFuture<Integer> second = new CompletableFuture<>() {
            @Override
            public boolean cancel(boolean mayInterruptIfRunning) {
                return !complete(0);
            }
        };
        var stages = List.of(first, second).iterator();
        var job = hedged.map(createInputs(1), _ -> stages.next());
        clock.fireNext();

        job.cancel(true);

        assertThat(job.ledger().join().finished().size()
                        + job.ledger().join().cutOff().size())
                .isOne();
    }

    @Test
    void theSecondAttemptStartsAtTheHedgeAgeAndItsSuccessCancelsTheFirst() {
        CompletableFuture<List<Integer>> result = hedged.map(createInputs(1), operation);
        CompletableFuture<Integer> first = triggerHedge();
        assertThat(clock.getNanos()).isEqualTo(HEDGE_AGE.toNanos());
        operation.succeed(0);
        assertThat(first).isCancelled();
        assertThat(result).isCompletedWithValue(List.of(0));
    }

    @Test
    void byDefaultTheLosingAttemptKeepsRunningAndHoldsItsSlot() {
        CompletableFuture<?> result = Strategy.poolHedged(2, HEDGE_AGE, clock).map(createInputs(5), operation);
        CompletableFuture<Integer> loser = operation.getStage(0);
        clock.fireNext();
        operation.succeed(1);
        operation.succeed(0);
        assertThat(loser).isNotDone();
        assertThat(operation.startedInputs).containsExactly(0, 1, 0, 2);
        operation.succeedAll();
        assertThat(result).isCompleted();
        assertThat(loser).isNotDone();
    }

    @Test
    void byDefaultKeepsTheLimitAtAServerThatIgnoresCancellation() {
        Probe server = new Probe();
        CompletableFuture<List<Integer>> result = Strategy.poolHedged(20, HEDGE_AGE, clock)
                .map(createInputs(1000), input -> {
                    CompletableFuture<Integer> stage = new CompletableFuture<>();
                    server.recordStart();
                    Runnable respond = () -> {
                        server.recordEnd();
                        stage.complete(input);
                    };
                    var _ = clock.schedule(respond, server.getCallCount() % 17 == 0 ? 300 : 5, TimeUnit.MILLISECONDS);
                    return stage;
                });
        clock.runUntilDone(result);
        assertThat(result).isCompletedWithValue(createInputs(1000));
        assertThat(server.getCallCount()).isGreaterThan(1000);
        assertThat(server.getPeak()).isEqualTo(20);
    }

    @Test
    void theWinnerIsNeverCancelled() {
        List<Integer> cancelled = new ArrayList<>();
        List<CompletableFuture<Integer>> attempts = new ArrayList<>();
        CompletableFuture<?> result = hedged.map(createInputs(1), input -> {
            int attempt = attempts.size();
            attempts.add(new CompletableFuture<>() {
                @Override
                public boolean cancel(boolean mayInterruptIfRunning) {
                    cancelled.add(attempt);
                    return super.cancel(mayInterruptIfRunning);
                }
            });
            return attempts.get(attempt);
        });
        clock.fireNext();
        attempts.get(1).complete(0);
        assertThat(result).isCompleted();
        assertThat(cancelled).containsExactly(0);
    }

    @Test
    void theFirstAttemptCanStillWin() {
        CompletableFuture<List<Integer>> result = hedged.map(createInputs(1), operation);
        triggerHedge().complete(42);
        assertThat(operation.getStage(0)).isCancelled();
        assertThat(result).isCompletedWithValue(List.of(42));
    }

    @Test
    void oneFailedAttemptWaitsForTheOther() {
        CompletableFuture<List<Integer>> result = hedged.map(createInputs(1), operation);
        triggerHedge().completeExceptionally(failure);
        operation.succeed(0);
        assertThat(result).isCompletedWithValue(List.of(0));
    }

    @Test
    void twoFailedAttemptsAreOneOutcome() {
        CompletableFuture<Outcomes<Integer, Integer>> result = hedged.mapOutcomes(createInputs(1), operation);
        triggerHedge().completeExceptionally(new ArithmeticException());
        operation.fail(0, failure);
        assertThat(result.getNow(null).all()).extracting(Outcome::error).containsExactly(Optional.of(failure));
    }

    @Test
    void aSecondAttemptWaitsForASlotAndPrecedesNewInputs() {
        CompletableFuture<?> result = hedged.map(createInputs(5), operation);
        clock.fireNext();
        assertThat(operation.startedInputs).containsExactly(0, 1);
        operation.succeed(1);
        assertThat(operation.startedInputs).containsExactly(0, 1, 0);
        assertThat(result).isNotDone();
    }

    @Test
    void aSlowServerGetsAtMostTenPercentExtraCalls() {
        FakeOperation slow = new FakeOperation(clock, input -> (100 + input % 7 * 30) * 1_000_000L);
        clock.runUntilDone(Strategy.poolHedged(20, HEDGE_AGE, clock).map(createInputs(1000), slow));
        assertThat(slow.getProbe().getCallCount()).isEqualTo(1100);
        assertThat(slow.getProbe().getPeak()).isEqualTo(20);
    }

    @Test
    void theJobDoesNotWaitForALoserThatIgnoresCancellation() {
        CompletableFuture<List<Integer>> result =
                hedged.map(createInputs(1), input -> wrapAsForeignStage(operation.apply(input)));
        CompletableFuture<Integer> first = triggerHedge();
        operation.succeed(0);
        assertThat(first).isNotDone();
        assertThat(result).isCompletedWithValue(List.of(0));
    }

    @Test
    void noTimerOutlivesItsInputOrItsJob() {
        CompletableFuture<?> result = hedged.map(createInputs(5), operation);
        operation.succeed(0);
        result.cancel(false);
        assertThat(clock.fireNext()).isFalse();
    }

    @Test
    void reducesTheMakespanOnStallsButNotOnConstantDelays() {
        assertThat(computeSpeedup(Distribution.STALLS)).isGreaterThan(4);
        assertThat(computeSpeedup(Distribution.CONSTANT)).isEqualTo(1);
    }

    @Test
    void rejectsInvalidArgumentsByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.poolHedged(2, Duration.ZERO, clock))
                .withMessageContaining("age");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.poolHedged(2, HEDGE_AGE, clock, 10))
                .withMessageContaining("extraCalls");
    }

    @Test
    void aCancelledBlockingAttemptHoldsItsPermitUntilItReturns() {
        AtomicBoolean started = new AtomicBoolean();
        Semaphore returnPermits = new Semaphore(0);
        Function<Integer, CompletableFuture<Integer>> uninterruptible = Blocking.of(input -> {
            started.set(true);
            returnPermits.acquireUninterruptibly();
            return input;
        });
        SharedLimit limit = SharedLimit.of(2);
        CompletableFuture<List<Integer>> job = Strategy.poolHedged(2, Duration.ofMillis(1), clock)
                .cancellingLosers()
                .limitedBy(limit)
                .map(createInputs(1), input -> started.get() ? completedFuture(42) : uninterruptible.apply(input));
        Await.waitUntil("the call starts", started::get);
        clock.fireNext();
        assertThat(job).isCompletedWithValue(List.of(42));
        assertThat(limit.inFlight()).isOne();
        returnPermits.release();
        Await.waitUntil("the permit is released", () -> limit.inFlight() == 0);
    }

    /** Advances the clock to {@code HEDGE_AGE}, and returns the first attempt at input 0. */
    private CompletableFuture<Integer> triggerHedge() {
        CompletableFuture<Integer> first = operation.getStage(0);
        clock.fireNext();
        assertThat(operation.startedInputs).containsExactly(0, 0);
        return first;
    }

    /** The median, over 100 draws of the delays, of the pool's time divided by the hedged pool's. */
    private static double computeSpeedup(Distribution distribution) {
        Duration hedgeAge = distribution.getLatency().getHedgeAge();
        double[] speedups = new double[100];
        Arrays.setAll(speedups, draw -> {
            Delays delays = Delays.draw(distribution.getLatency(), 400, Delays.SEED + draw);
            return (double) Timeline.of(Contender.POOL, delays, 20, hedgeAge).makespanNanos()
                    / Timeline.of(Contender.POOL_HEDGED, delays, 20, hedgeAge).makespanNanos();
        });
        return Median.withDefaults().evaluate(speedups);
    }
}
