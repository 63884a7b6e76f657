package dev.inflight.contender;

import com.google.mu.util.concurrent.Parallelizer;
import com.pivovarit.collectors.ParallelCollectors;
import com.spotify.futures.CompletableFutures;
import com.spotify.futures.ConcurrencyReducer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The libraries built on futures and executors. */
final class FuturePeers {
    private FuturePeers() {}

    /** Its queue must hold the whole job, or it rejects calls. */
    static Runner openSpotifyReducer(Settings settings) {
        return (inputs, operation) -> {
            ConcurrencyReducer<Integer> reducer =
                    ConcurrencyReducer.create(settings.limit(), Math.max(1, inputs.size()));
            List<CompletableFuture<Integer>> calls = new ArrayList<>(inputs.size());
            for (Integer input : inputs) {
                calls.add(reducer.add(() -> operation.apply(input)));
            }
            return CompletableFutures.allAsList(calls);
        };
    }

    /** It takes blocking functions only. Its default executor, virtual threads, costs less than a fixed thread pool. */
    static Runner openParallelCollectors(Settings settings) {
        return (inputs, operation) -> inputs.stream()
                .collect(ParallelCollectors.parallel(
                        input -> JdkPeers.awaitResult(operation.apply(input)), Collectors.toList(), settings.limit()));
    }

    /**
     * Virtual threads cost less than a fixed thread pool here too. {@code inParallel} is the same loop by index, but copies
     * the inputs and ignores interrupts.
     */
    static Runner openMugParallelizer(Settings settings) {
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        Parallelizer parallelizer = new Parallelizer(executor, settings.limit());
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            parallelizer.parallelize(
                    IntStream.range(0, results.length).iterator(),
                    index -> results[index] = JdkPeers.awaitResult(operation.apply(inputs.get(index))));
            return CompletableFuture.completedFuture(Arrays.asList(results));
        };
    }
}
