package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Job;
import dev.inflight.Strategy;
import dev.inflight.testing.ChildJvm;
import dev.inflight.workload.Operation;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract on long jobs: constant stack, constant memory. */
class ScaleIT {
    @EveryStrategy
    void aMillionMixedStagesRunAtConstantStackDepth(Subject subject) {
        Queue<Runnable> completions = new ArrayDeque<>();
        IntSummaryStatistics depth = new IntSummaryStatistics();
        List<Integer> all = createInputs(Subject.MAX_INPUT_COUNT);
        CompletableFuture<List<Integer>> result = subject.createStrategy(4).map(all, input -> {
            if (input % 9973 == 0) {
                depth.accept(new Throwable().getStackTrace().length);
            }
            // Long runs of each kind of stage: pending, completed, and completed but not eligible for the fast path.
            return switch (input / 100_000 % 3) {
                case 0 -> {
                    CompletableFuture<Integer> pending = new CompletableFuture<>();
                    completions.add(() -> pending.complete(input));
                    yield pending;
                }
                case 1 -> completedFuture(input);
                default -> CompletableFuture.completedStage(input);
            };
        });
        while (!completions.isEmpty()) {
            completions.remove().run();
        }
        assertThat(all.equals(result.getNow(null))).isTrue();
        assertThat(depth.getMax() - depth.getMin()).isLessThan(20);
    }

    @Test
    void fiftyMillionInputsBehindAPendingFirstInputFitInASmallHeap() throws Exception {
        assertThat(ChildJvm.runAndReadOutput(LongJob.class)).contains("received 50000000, last 0", "forEach completed");
    }

    @Test
    void threeMillionHedgedInputsLeaveOneTaskInAJdkTimer() throws Exception {
        assertThat(ChildJvm.runAndReadOutput(HedgedJob.class)).containsExactly("3000000 succeeded, timers 1");
    }

    static final class HedgedJob {
        public static void main(String[] args) {
            ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);
            Queue<CompletableFuture<Integer>> pending = new ArrayDeque<>();
            Iterable<Integer> inputs = () -> IntStream.range(0, 3_000_000).iterator();
            try {
                Job<Integer, Object, Void> job = Strategy.poolHedged(20, Duration.ofHours(1), timer)
                        .forEach(inputs, input -> {
                            CompletableFuture<Integer> stage = new CompletableFuture<>();
                            pending.add(stage);
                            return stage;
                        });
                while (!pending.isEmpty()) {
                    pending.remove().complete(0);
                }
                long timers = timer.getQueue().stream()
                        .filter(task -> ((Delayed) task).getDelay(TimeUnit.MINUTES) > 0)
                        .count();
                System.out.println(job.progress().succeeded() + " succeeded, timers " + timers);
            } finally {
                timer.shutdownNow();
            }
        }
    }

    static final class LongJob {
        public static void main(String[] args) {
            Iterable<Integer> inputs = () -> IntStream.range(0, 50_000_000).iterator();
            CompletableFuture<Integer> firstStage = new CompletableFuture<>();
            Operation operation = input -> input == 0 ? firstStage : completedFuture(input);
            long[] received = new long[2];
            CompletableFuture<Void> plain = Strategy.pool(20).forEach(inputs, operation);
            CompletableFuture<Void> withListener = Strategy.pool(20).forEachOutcome(inputs, operation, outcome -> {
                received[0]++;
                received[1] = outcome.index();
            });
            firstStage.complete(0);
            withListener.join();
            System.out.println("received " + received[0] + ", last " + received[1]);
            plain.join();
            System.out.println("forEach completed");
        }
    }
}
