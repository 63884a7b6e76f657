package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Blocking;
import dev.inflight.Job;
import dev.inflight.Ledger;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Probe;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Races on real threads. Every interleaving must pass, so no test depends on the order. */
class RaceIT {
    private static final int ROUND_COUNT = 500;

    private final ScheduledExecutorService executor = Executors.newScheduledThreadPool(4);

    @AfterEach
    void shutDownExecutor() {
        executor.shutdownNow();
    }

    @EveryStrategy
    void concurrentCompletionsNeverEnterTheOperationConcurrently(Subject subject) {
        FakeOperation operation = new FakeOperation(executor, input -> 0);
        AtomicBoolean inOperation = new AtomicBoolean();
        int[] unsynchronizedCount = {0};
        List<Integer> all = createInputs(20_000);

        List<Integer> results = subject.createStrategy(8)
                .map(all, input -> {
                    assertThat(inOperation.getAndSet(true))
                            .as("entered by two threads")
                            .isFalse();
                    unsynchronizedCount[0]++;
                    CompletableFuture<Integer> stage = operation.apply(input);
                    inOperation.set(false);
                    return stage;
                })
                .join();

        assertThat(results.equals(all)).isTrue();
        assertThat(unsynchronizedCount[0]).isEqualTo(all.size());
        assertThat(operation.getProbe().getPeak()).isLessThanOrEqualTo(subject.getExpectedPeak(8, all.size()));
    }

    @EveryStrategy
    void failureRacesWithCompletion(Subject subject) {
        RuntimeException failure = new IllegalStateException("expected failure");
        for (int round = 0; round < ROUND_COUNT; round++) {
            ManualOperation operation = new ManualOperation();
            CompletableFuture<?> result = subject.createStrategy(3).map(createInputs(9), operation);

            // With one call at a time, the only completion to race with is the same stage's.
            int other = subject.getExpectedPeak(3, 9) > 1 ? 1 : 0;
            runRace(round, () -> operation.fail(0, failure), () -> operation.succeed(other));
            if (!operation.getStage(0).isCompletedExceptionally()) {
                operation.fail(1, failure);
            }

            assertThat(getError(result)).isSameAs(failure);
            awaitCancelled(operation);
            assertThat(operation.startedInputs).hasSizeLessThanOrEqualTo(subject.getExpectedPeak(3, 9) + 1);
        }
    }

    @EveryStrategy
    void cancellationRacesWithStart(Subject subject) {
        for (int round = 0; round < ROUND_COUNT; round++) {
            ManualOperation operation = new ManualOperation();
            CompletableFuture<?> result = subject.createStrategy(1).map(createInputs(9), operation);

            runRace(round, () -> result.cancel(true), () -> operation.succeed(0));

            assertThat(result).isCancelled();
            awaitCancelled(operation);
        }
    }

    @Test
    void waiterCancellationRacesWithPermitGrant() {
        SharedLimit limit = SharedLimit.of(1);
        for (int round = 0; round < 10 * ROUND_COUNT; round++) {
            ManualOperation operation = new ManualOperation();
            CompletableFuture<?> holder = limit.call(() -> operation.apply(0));
            CompletableFuture<?> waiter = limit.call(() -> operation.apply(1));

            runRace(round, () -> waiter.cancel(true), () -> operation.succeed(0));

            assertThat(holder).isCompleted();
            Await.waitUntil("the permit is released", () -> limit.inFlight() == 0);
            assertThat(operation.getPendingInputs()).isEmpty();
        }
    }

    @Test
    void jobsShareALimitThatKeepsChanging() {
        SharedLimit limit = SharedLimit.of(5);
        FakeOperation operation = new FakeOperation(executor, input -> 0);
        List<CompletableFuture<List<Integer>>> jobs = new ArrayList<>();
        for (int job = 0; job < 200; job++) {
            jobs.add(Strategy.pool(limit).map(createInputs(100), operation));
            limit.setLimit(1 + job % 5);
        }

        assertThat(jobs).allSatisfy(job -> assertThat(job.join()).isEqualTo(createInputs(100)));
        assertThat(operation.getProbe().getPeak()).isLessThanOrEqualTo(5);
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void everyTerminationRacesWithCompletionsTimeoutsAndBlockingCalls() {
        SharedLimit limit = SharedLimit.of(3);
        Probe server = new Probe();
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> {
            server.recordStart();
            LockSupport.parkNanos(input % 3 * 100_000L);
            server.recordEnd();
            return input;
        });
        Strategy strategy = Strategy.poolHedged(4, Duration.ofNanos(50_000))
                .cancellingLosers()
                .limitedBy(limit)
                .timeout(Duration.ofNanos(300_000));
        for (int round = 0; round < ROUND_COUNT; round++) {
            List<Object> reported = new CopyOnWriteArrayList<>();
            Job<Integer, Integer, Void> job = (round % 3 == 0 ? strategy.startingOn(executor) : strategy)
                    .forEachOutcome(createInputs(12), operation, outcome -> reported.add(outcome.input()));
            CompletableFuture<?> concurrentCall = limit.call(() -> operation.apply(1));
            LockSupport.parkNanos(round % 10 * 50_000L);
            runRace(round, round % 2 == 0 ? job::stop : () -> job.cancel(true), () -> concurrentCall.cancel(true));

            Ledger<Integer, Integer> ledger = job.ledger().join();
            ledger.finished().forEach(outcome -> reported.add(outcome.input()));
            reported.addAll(ledger.cutOff());
            ledger.notStarted().forEach(reported::add);
            assertThat(reported).containsExactlyInAnyOrderElementsOf(createInputs(12));
        }
        Await.waitUntil("all permits are released", () -> limit.inFlight() == 0);
        assertThat(server.getPeak()).isBetween(1, 3);
    }

    @Test
    void hedgeTimersRaceWithCompletions() {
        FakeOperation operation = new FakeOperation(executor, input -> input % 7 == 0 ? 200_000 : 0);
        List<Integer> all = createInputs(10_000);

        List<Integer> results = Strategy.poolHedged(8, Duration.ofNanos(1), executor, 0.5)
                .map(all, operation)
                .join();

        assertThat(results.equals(all)).isTrue();
        assertThat(operation.getProbe().getPeak()).isLessThanOrEqualTo(8);
        assertThat(operation.getProbe().getCallCount()).isBetween(10_000, 15_000);
    }

    /** Otherwise the probe would count the next call in the same slot as exceeding the limit. */
    @Test
    void aFakeCallDecrementsTheProbeBeforeItCompletes() {
        SimulatedClock clock = new SimulatedClock();
        FakeOperation operation = new FakeOperation(clock, input -> 0);
        for (int round = 0; round < 100 * ROUND_COUNT; round++) {
            CompletableFuture<Integer> call = operation.apply(round);
            CompletableFuture<Integer> inFlightAtCompletion =
                    call.handle((value, error) -> operation.getProbe().getInFlight());

            runRace(round, clock::fireNext, () -> call.cancel(true));

            assertThat(inFlightAtCompletion).isCompletedWithValue(0);
        }
    }

    /** A shared limit may have handed the job to a library thread, which then does the cancelling. */
    private static void awaitCancelled(ManualOperation operation) {
        Await.waitUntil(
                "every call in flight is cancelled",
                () -> operation.getPendingInputs().isEmpty());
    }

    /** Starts both actions after a barrier, with an offset that depends on {@code round}. */
    private void runRace(int round, Runnable firstAction, Runnable secondAction) {
        AtomicInteger readyCount = new AtomicInteger();
        CompletableFuture<?> concurrentCall =
                CompletableFuture.runAsync(() -> runAfterBarrier(readyCount, round % 16, firstAction), executor);
        runAfterBarrier(readyCount, round / 16 % 16, secondAction);
        concurrentCall.join();
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding keeps this from spinning a whole time slice on one core.
    private static void runAfterBarrier(AtomicInteger readyCount, int spinCount, Runnable action) {
        readyCount.incrementAndGet();
        while (readyCount.get() < 2) {
            Thread.yield();
        }
        for (int spin = 0; spin < spinCount; spin++) {
            Thread.onSpinWait();
        }
        action.run();
    }
}
