package dev.inflight.contender;

import dev.inflight.workload.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One job of the hand-written pool: {@code limit} workers take indexes from one counter. */
final class WorkerLoop {
    private final List<Integer> inputs;
    private final Operation operation;
    private final Integer[] results;
    private final AtomicInteger nextIndex = new AtomicInteger();

    private WorkerLoop(List<Integer> inputs, Operation operation) {
        this.inputs = inputs;
        this.operation = operation;
        results = new Integer[inputs.size()];
    }

    static Runner open(Settings settings) {
        return (inputs, operation) -> new WorkerLoop(inputs, operation).runJob(settings.limit());
    }

    private CompletableFuture<List<Integer>> runJob(int limit) {
        CompletableFuture<?>[] workers = new CompletableFuture<?>[Math.min(limit, results.length)];
        Arrays.setAll(workers, _ -> runWorker());
        return CompletableFuture.allOf(workers).thenApply(_ -> Arrays.asList(results));
    }

    /** It iterates over calls that have already succeeded, on which {@code thenCompose} would overflow the stack. */
    private CompletableFuture<@Nullable Void> runWorker() {
        while (true) {
            int index = nextIndex.getAndIncrement();
            if (index >= results.length) {
                return CompletableFuture.completedFuture(null);
            }
            CompletableFuture<Integer> call = operation.apply(inputs.get(index));
            if (!call.isDone() || call.isCompletedExceptionally()) {
                return call.thenCompose(result -> {
                    results[index] = result;
                    return runWorker();
                });
            }
            results[index] = call.join();
        }
    }
}
