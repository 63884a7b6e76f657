package dev.inflight.correctness;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.KeyedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.ChildJvm;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ordered and keyed jobs that would not fit a small heap if they kept anything for each input. */
class BoundedMemoryIT {
    @Test
    void fiftyMillionResultsInOrderAndThreeMillionKeysFitInASmallHeap() throws Exception {
        assertThat(ChildJvm.runAndReadOutput(LongJobs.class)).contains("50000000 in order", "3000000 keys");
    }

    @Test
    void aLimitForEachOfAMillionKeysFitsInASmallHeap() throws Exception {
        assertThat(ChildJvm.runAndReadOutput(ManyKeys.class)).contains("1000000 keys");
    }

    static final class ManyKeys {
        public static void main(String[] args) {
            SimulatedClock clock = new SimulatedClock();
            KeyedLimit<Integer> limit = SharedLimit.builder()
                    .rate(10, Duration.ofSeconds(1))
                    .timedBy(clock)
                    .buildPerKey();
            var job = Strategy.pool(100)
                    .perKey((Integer input) -> input, limit)
                    .forEach(LongJobs.createRange(1_000_000), new FakeOperation(clock, _ -> 20_000_000));
            clock.runUntilDone(job);
            System.out.println(job.progress().succeeded() + " keys");
        }
    }

    static final class LongJobs {
        public static void main(String[] args) {
            Queue<Runnable> completions = new ArrayDeque<>();
            // Every thousandth call is pending, so the buffer fills repeatedly.
            Function<Integer, CompletableFuture<Integer>> operation = input -> {
                if (input % 1000 != 0) {
                    return completedFuture(input);
                }
                CompletableFuture<Integer> slow = new CompletableFuture<>();
                completions.add(() -> slow.complete(input));
                return slow;
            };
            int[] orderedCount = {0};
            var ordered = Strategy.pool(20)
                    .forEachInOrder(
                            createRange(50_000_000),
                            operation,
                            400,
                            value -> orderedCount[0] += value == orderedCount[0] ? 1 : 0);
            var keyed = Strategy.pool(20).perKey(input -> input, 1).forEach(createRange(3_000_000), operation);
            while (!completions.isEmpty()) {
                completions.remove().run();
            }
            ordered.join();
            System.out.println(orderedCount[0] + " in order");
            keyed.join();
            System.out.println(keyed.progress().succeeded() + " keys");
        }

        private static Iterable<Integer> createRange(int count) {
            return () -> IntStream.range(0, count).iterator();
        }
    }
}
