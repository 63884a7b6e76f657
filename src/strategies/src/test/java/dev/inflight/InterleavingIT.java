package dev.inflight;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lincheck runs two threads through the event loop and the shared limit, and switches at each shared access. */
@SuppressWarnings("FutureReturnValueIgnored")
class InterleavingIT {
    /** For a deeper search, pass {@code -Dinterleavings=20000}. */
    private static final int INTERLEAVING_COUNT = Integer.getInteger("interleavings", 100);

    @Test
    void concurrentCompletionsLoseNoResultAndNoSlot() {
        exploreInterleavings(() ->
                raceTwoCompletions(stages -> Strategy.pool(2).forEach(List.of(0, 1, 2), stages::get)));
    }

    @Test
    void detectsAnInjectedRace() {
        assertThatThrownBy(() -> exploreInterleavings(() -> raceTwoCompletions(InterleavingIT::createRacyCountdown)))
                .hasMessageContaining("the job never completed");
    }

    @Test
    void aPermitReleasedDuringAnAcquisitionIsNeitherLostNorDuplicated() {
        exploreInterleavings(() -> {
            SharedLimit limit =
                    SharedLimit.builder().inFlight(1).startingWaitersInline().build();
            List<CompletableFuture<Integer>> stages = createStages();
            limit.call(() -> stages.get(0));
            AtomicReference<CompletableFuture<?>> job = new AtomicReference<>();
            runConcurrently(
                    () -> stages.get(0).complete(0),
                    () -> job.set(Strategy.pool(limit).forEach(List.of(1, 2), stages::get)));
            check(limit.inFlight() == 1, "the job must hold the one permit");
            stages.get(1).complete(1);
            check(job.get().isDone() && limit.inFlight() == 0, "the job never completed or leaked a permit");
        });
    }

    @Test
    void concurrentCompletionsOnASharedLimitReleaseEveryPermit() {
        exploreInterleavings(() -> {
            SharedLimit limit =
                    SharedLimit.builder().inFlight(2).startingWaitersInline().build();
            raceTwoCompletions(stages -> Strategy.pool(limit).forEach(List.of(0, 1, 2), stages::get));
            check(limit.inFlight() == 0, "a permit leaked");
        });
    }

    @Test
    void stopConcurrentWithACompletionAccountsForEveryInput() {
        exploreInterleavings(() -> {
            List<CompletableFuture<Integer>> stages = createStages();
            Job<Integer, Object, Void> job = Strategy.pool(1).forEach(List.of(0, 2), stages::get);
            runConcurrently(job::stop, () -> stages.get(0).complete(0));
            check(job.isDone(), "the job never completed");
            int remaining = job.ledger().join().notStarted().iterator().hasNext() ? 1 : 0;
            check(job.progress().succeeded() + remaining == 2, "an input is lost");
            check(job.isCompletedExceptionally() == (remaining == 1), "a partial result is reported as complete");
        });
    }

    @Test
    void theDefaultHandOffServesAJobAndACallThatArrivesMeanwhile() {
        exploreInterleavings(() -> {
            QueuedExecutor threads = new QueuedExecutor();
            SharedLimit limit =
                    SharedLimit.builder().inFlight(1).timedBy(threads).build();
            List<CompletableFuture<Integer>> stages = createStages();
            limit.call(() -> stages.get(0));
            CompletableFuture<?> job = Strategy.pool(limit).forEach(List.of(2, 2), stages::get);
            AtomicReference<CompletableFuture<?>> call = new AtomicReference<>();
            runConcurrently(
                    () -> {
                        stages.get(0).complete(0);
                        threads.runQueuedTasks();
                    },
                    () -> call.set(limit.call(() -> stages.get(2))));
            threads.runQueuedTasks();
            check(
                    job.isDone() && call.get().isDone() && limit.inFlight() == 0,
                    "a waiter was never served, or a permit leaked");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cancellingAWaiterDuringTheDefaultHandOffLeaksNoPermit(boolean isJob) {
        exploreInterleavings(() -> {
            QueuedExecutor threads = new QueuedExecutor();
            SharedLimit limit =
                    SharedLimit.builder().inFlight(1).timedBy(threads).build();
            List<CompletableFuture<Integer>> stages = createStages();
            limit.call(() -> stages.get(0));
            CompletableFuture<?> waiter =
                    isJob ? Strategy.pool(limit).forEach(List.of(1), stages::get) : limit.call(() -> stages.get(1));
            runConcurrently(
                    () -> {
                        stages.get(0).complete(0);
                        threads.runQueuedTasks();
                    },
                    () -> waiter.cancel(true));
            threads.runQueuedTasks();
            check(limit.inFlight() == 0, "a permit leaked, or the waiter's stage was not cancelled");
        });
    }

    /** Stands for the library's threads, which Lincheck cannot control. Its time stands still. */
    private static final class QueuedExecutor extends ScheduledThreadPoolExecutor {
        private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

        QueuedExecutor() {
            super(0);
        }

        @Override
        public void execute(Runnable task) {
            tasks.add(task);
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return new FrozenTask(task, unit.toNanos(delay));
        }

        void runQueuedTasks() {
            for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                task.run();
            }
        }
    }

    /** A scheduled task whose delay never decreases. */
    private static final class FrozenTask extends FutureTask<Void> implements ScheduledFuture<Void> {
        private final long delayNanos;

        FrozenTask(Runnable task, long delayNanos) {
            super(task, null);
            this.delayNanos = delayNanos;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(delayNanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(delayNanos, other.getDelay(TimeUnit.NANOSECONDS));
        }
    }

    private static void raceTwoCompletions(Function<List<CompletableFuture<Integer>>, CompletableFuture<?>> startJob) {
        List<CompletableFuture<Integer>> stages = createStages();
        CompletableFuture<?> job = startJob.apply(stages);
        runConcurrently(() -> stages.get(0).complete(0), () -> stages.get(1).complete(1));
        check(job.isDone() && !job.isCompletedExceptionally(), "the job never completed");
    }

    /** Decrements its counter non-atomically. */
    private static CompletableFuture<?> createRacyCountdown(List<CompletableFuture<Integer>> stages) {
        CompletableFuture<Void> job = new CompletableFuture<>();
        AtomicInteger remaining = new AtomicInteger(stages.size());
        for (CompletableFuture<Integer> stage : stages) {
            stage.thenRun(() -> {
                remaining.set(remaining.get() - 1);
                if (remaining.get() == 0) {
                    job.complete(null);
                }
            });
        }
        return job;
    }

    /** Returns two pending stages and a completed one. */
    private static List<CompletableFuture<Integer>> createStages() {
        return List.of(new CompletableFuture<>(), new CompletableFuture<>(), completedFuture(2));
    }

    private static void exploreInterleavings(Runnable scenario) {
        Lincheck.runConcurrentTest(INTERLEAVING_COUNT, scenario);
    }

    private static void runConcurrently(Runnable firstAction, Runnable secondAction) {
        Thread thread = new Thread(firstAction);
        thread.start();
        secondAction.run();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Lincheck would explore AssertJ's code too. */
    private static void check(boolean condition, String message) {
        if (!condition) {
            throw new AssertionError(message);
        }
    }
}
