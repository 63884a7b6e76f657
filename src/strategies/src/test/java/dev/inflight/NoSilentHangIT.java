package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.Await;
import dev.inflight.testing.ChildJvm;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A future completes even when the stack or the heap runs out. */
@SuppressWarnings("FutureReturnValueIgnored")
class NoSilentHangIT {
    private final CompletableFuture<Integer> leaf = new CompletableFuture<>();

    @ParameterizedTest
    @ValueSource(strings = {"succeeds", "fails", "is cancelled"})
    void aJobNestedAThousandDeepCompletes(String termination) throws Exception {
        CompletableFuture<?> outermost = callWithStackSize(16_000_000, () -> startNestedJobs(1000));
        assertThat(outermost).isNotDone();
        callWithStackSize(256_000, () -> switch (termination) {
            case "succeeds" -> leaf.complete(1);
            case "fails" -> leaf.completeExceptionally(new ArithmeticException());
            default -> outermost.cancel(true);
        });
        Await.waitUntil("the outermost and innermost futures complete", () -> outermost.isDone() && leaf.isDone());
        assertThat(outermost.isCompletedExceptionally()).isEqualTo(!termination.equals("succeeds"));
    }

    @Test
    void jobsNestedDeeperThanTheStackFail() throws Exception {
        for (int padding = 0; padding < 30; padding++) {
            int frameCount = padding;
            CompletableFuture<?> outermost =
                    callWithStackSize(256_000, () -> callAtDepth(frameCount, () -> startNestedJobs(1_000_000)));
            assertThat(outermost)
                    .failsWithin(Await.TIMEOUT)
                    .withThrowableThat()
                    .withRootCauseInstanceOf(StackOverflowError.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoThousandChainedCallsComplete(boolean inline) throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().inFlight(1);
        SharedLimit limit = (inline ? builder.startingWaitersInline() : builder).build();
        CompletableFuture<Integer> last = limit.call(() -> leaf);
        for (int index = 0; index < 2000; index++) {
            last = last.thenCompose(count -> limit.call(() -> completedFuture(count + 1)));
        }
        callWithStackSize(256_000, () -> leaf.complete(0));
        assertThat(last).succeedsWithin(Await.TIMEOUT).isEqualTo(2000);
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void twoThousandCallsThatEachAwaitThePreviousComplete() throws Exception {
        SharedLimit limit = SharedLimit.of(5000);
        CompletableFuture<Integer> last = leaf;
        for (int index = 0; index < 2000; index++) {
            CompletableFuture<Integer> previous = last;
            last = limit.call(() -> previous);
        }
        callWithStackSize(256_000, () -> leaf.complete(7));
        assertThat(last).succeedsWithin(Await.TIMEOUT).isEqualTo(7);
        assertThat(limit.inFlight()).isZero();
    }

    /** Runs in a separate JVM, because a class whose initializer overflows the stack stays unusable. */
    @ParameterizedTest
    @ValueSource(strings = {"plain", "listener", "shared", "call"})
    void aJobStartedAtAnyStackDepthThrowsOrCompletes(String kind) throws Exception {
        assertThat(ChildJvm.runAndReadOutput(DepthSweep.class, kind))
                .containsExactly("overflowed true, succeeded true, incomplete 0, leaked permits 0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"map", "mapOutcomes", "shared", "results"})
    void aJobCompletesWhenTheHeapIsFull(String kind) throws Exception {
        assertThat(ChildJvm.runAndReadOutput(FullHeap.class, kind)).contains("completed true");
    }

    private CompletableFuture<?> startNestedJobs(int depth) {
        return depth == 0 ? leaf : Strategy.pool(1).forEach(List.of(depth - 1), this::startNestedJobs);
    }

    private static <T> T callAtDepth(int frameCount, Supplier<T> action) {
        return frameCount == 0 ? action.get() : callAtDepth(frameCount - 1, action);
    }

    private static <T> T callWithStackSize(long stackBytes, Callable<T> action) throws Exception {
        FutureTask<T> task = new FutureTask<>(action);
        new Thread(null, task, "fixed-stack-size", stackBytes).start();
        return task.get();
    }

    /** Overflows the stack, and starts the same job in each frame while unwinding. */
    static final class DepthSweep {
        private static final int DEPTH_COUNT = 600;

        private final SharedLimit[] limits = new SharedLimit[DEPTH_COUNT];
        private final CompletableFuture<?>[] futures = new CompletableFuture<?>[DEPTH_COUNT];
        private final String kind;
        private int attemptCount;

        private DepthSweep(String kind) {
            this.kind = kind;
            Arrays.setAll(limits, depth -> SharedLimit.of(2));
        }

        public static void main(String[] args) throws Exception {
            DepthSweep sweep = new DepthSweep(args[0]);
            sweep.start(SharedLimit.of(2)).join();
            callWithStackSize(256_000, Executors.callable(sweep::recurse));
            Await.tryWaitUntil(
                    Duration.ofSeconds(2), () -> sweep.countIncompleteFutures() + sweep.countLeakedPermits() == 0);
            CompletableFuture<?> shallowest = sweep.futures[DEPTH_COUNT - 1];
            System.out.println("overflowed " + (sweep.futures[0] == null) + ", succeeded "
                    + (shallowest.isDone() && !shallowest.isCompletedExceptionally()) + ", incomplete "
                    + sweep.countIncompleteFutures()
                    + ", leaked permits " + sweep.countLeakedPermits());
        }

        @SuppressWarnings("InfiniteRecursion")
        private void recurse() {
            try {
                recurse();
            } catch (StackOverflowError expected) {
                // This is the deepest frame, or start() threw in the frame below.
            }
            if (attemptCount < DEPTH_COUNT) {
                int depth = attemptCount++;
                futures[depth] = start(limits[depth]);
            }
        }

        private CompletableFuture<?> start(SharedLimit limit) {
            List<Integer> inputs = List.of(1, 2, 3);
            return switch (kind) {
                case "plain" -> Strategy.pool(2).map(inputs, CompletableFuture::completedStage);
                case "listener" ->
                    Strategy.pool(2).forEachOutcome(inputs, CompletableFuture::completedStage, outcome -> {});
                case "shared" -> Strategy.pool(limit).map(inputs, CompletableFuture::completedStage);
                default -> limit.call(() -> completedFuture(1));
            };
        }

        private long countIncompleteFutures() {
            return Stream.of(futures)
                    .filter(future -> future != null && !future.isDone())
                    .count();
        }

        private int countLeakedPermits() {
            return Stream.of(limits).mapToInt(SharedLimit::inFlight).sum();
        }
    }

    /** Fills the heap just before the last stage completes, or with the results themselves. */
    static final class FullHeap {
        private static Object[] retainedArrays;

        public static void main(String[] args) {
            CompletableFuture<Object> last = new CompletableFuture<>();
            Function<Integer, CompletableFuture<Object>> operation =
                    input -> input == 0 ? last : completedFuture(input);
            Iterable<Integer> infiniteInputs = () -> Stream.generate(() -> 0).iterator();
            CompletableFuture<?> job = switch (args[0]) {
                case "map" -> Strategy.pool(2).map(createInputs(5000), operation);
                case "mapOutcomes" -> Strategy.pool(2).mapOutcomes(createInputs(5000), operation);
                case "shared" -> Strategy.pool(SharedLimit.of(2)).map(createInputs(5000), operation);
                default -> Strategy.pool(2).map(infiniteInputs, input -> last.thenApply(ready -> new long[16]));
            };
            // Links the JDK's own code for completing a stage, which takes memory too.
            CompletableFuture<Object> warmUp = new CompletableFuture<>();
            warmUp.whenComplete((value, error) -> {});
            warmUp.complete(job);
            if (!args[0].equals("results")) {
                fillHeap();
            }
            try {
                last.complete(job);
            } catch (OutOfMemoryError expected) {
                // The job must complete even if the caller gets the error too.
            }
            retainedArrays = null;
            System.out.println(
                    Await.tryWaitUntil(Duration.ofSeconds(10), job::isDone) ? "completed true" : "completed false");
        }

        private static void fillHeap() {
            for (int size = 1 << 16; size > 0; size /= 2) {
                try {
                    while (true) {
                        Object[] array = new Object[size];
                        array[0] = retainedArrays;
                        retainedArrays = array;
                    }
                } catch (OutOfMemoryError expected) {
                    // Smaller arrays may still fit.
                }
            }
        }
    }
}
