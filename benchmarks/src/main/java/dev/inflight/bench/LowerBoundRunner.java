package dev.inflight.bench;

import dev.inflight.contender.Runner;
import dev.inflight.workload.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The minimum cost of a pool that is built on {@code whenComplete}: one callback per slot, and no other allocation per
 * call. It is not thread-safe or stack-safe and ignores failures, so it is correct only if one thread completes every
 * stage later.
 */
record LowerBoundRunner(int limit) implements Runner {
    @Override
    public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) {
        JobState job = new JobState(inputs, operation);
        for (int slotIndex = 0; slotIndex < Math.min(limit, inputs.size()); slotIndex++) {
            job.new Slot().startNextCall();
        }
        return job.future;
    }

    private static final class JobState {
        private final CompletableFuture<List<Integer>> future = new CompletableFuture<>();
        private final List<Integer> inputs;
        private final Operation operation;
        private final Integer[] results;
        private int startedCount;
        private int completedCount;

        JobState(List<Integer> inputs, Operation operation) {
            this.inputs = inputs;
            this.operation = operation;
            results = new Integer[inputs.size()];
        }

        private final class Slot implements BiConsumer<Integer, @Nullable Throwable> {
            private int inputIndex;

            @SuppressWarnings("FutureReturnValueIgnored")
            void startNextCall() {
                inputIndex = startedCount++;
                operation.apply(inputs.get(inputIndex)).whenComplete(this);
            }

            @Override
            public void accept(Integer result, @Nullable Throwable error) {
                results[inputIndex] = result;
                if (++completedCount == results.length) {
                    future.complete(Arrays.asList(results));
                } else if (startedCount < results.length) {
                    startNextCall();
                }
            }
        }
    }
}
