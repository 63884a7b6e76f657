package dev.inflight.contender;

import com.spotify.futures.CompletableFutures;
import com.spotify.futures.ConcurrencyReducer;
import dev.inflight.Strategy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Common implementations of a per-key limit. The nested forms acquire the key's permit first, so no slot idles. */
final class KeyedPeers {
    private KeyedPeers() {}

    /** The obvious form. An input that waits for its key holds one of the pool's slots. */
    static Runner openKeyLimitInside(KeyedSettings settings) {
        return (inputs, operation) -> {
            Map<Integer, ConcurrencyReducer<Integer>> limitsByKey = new ConcurrentHashMap<>();
            return Strategy.pool(settings.limit())
                    .map(
                            inputs,
                            input -> limitsByKey
                                    .computeIfAbsent(
                                            settings.keyOf().apply(input),
                                            _ -> createReducer(settings.perKey(), inputs))
                                    .add(() -> operation.apply(input)));
        };
    }

    /** It queues the whole input at once. */
    static Runner openNestedReducers(KeyedSettings settings) {
        return (inputs, operation) -> {
            ConcurrencyReducer<Integer> totalLimit = createReducer(settings.limit(), inputs);
            Map<Integer, ConcurrencyReducer<Integer>> limitsByKey = new HashMap<>();
            List<CompletableFuture<Integer>> calls = new ArrayList<>(inputs.size());
            for (Integer input : inputs) {
                calls.add(limitsByKey
                        .computeIfAbsent(settings.keyOf().apply(input), _ -> createReducer(settings.perKey(), inputs))
                        .add(() -> totalLimit.add(() -> operation.apply(input))));
            }
            return CompletableFutures.allAsList(calls);
        };
    }

    /** Every input gets its thread at once, or the caller would wait behind a saturated key. */
    static Runner openNestedSemaphores(KeyedSettings settings) {
        return (inputs, operation) -> {
            ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
            try {
                Semaphore totalPermits = new Semaphore(settings.limit());
                Map<Integer, Semaphore> limitsByKey = new HashMap<>();
                List<Future<Integer>> calls = new ArrayList<>(inputs.size());
                for (Integer input : inputs) {
                    Semaphore keyPermits = limitsByKey.computeIfAbsent(
                            settings.keyOf().apply(input), _ -> new Semaphore(settings.perKey()));
                    calls.add(executor.submit(() -> callWithPermit(
                            keyPermits,
                            () -> callWithPermit(totalPermits, () -> JdkPeers.awaitResult(operation.apply(input))))));
                }
                return JdkPeers.collectResults(calls);
            } finally {
                executor.shutdownNow();
            }
        };
    }

    /** Reactor has no limit across groups, so the number of concurrent groups enforces the total limit. */
    @SuppressWarnings("NullAway") // Only an empty Mono gives null.
    static Runner openGroupBy(KeyedSettings settings, int prefetch) {
        int perKey = Math.min(settings.perKey(), settings.limit());
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            return Flux.range(0, results.length)
                    .groupBy(index -> settings.keyOf().apply(inputs.get(index)), prefetch)
                    .flatMap(
                            group -> group.flatMap(
                                    index -> Mono.fromFuture(operation.apply(inputs.get(index)))
                                            .doOnNext(result -> results[index] = result),
                                    perKey,
                                    1),
                            settings.limit() / perKey)
                    .then(Mono.just(Arrays.asList(results)))
                    .toFuture();
        };
    }

    private static ConcurrencyReducer<Integer> createReducer(int limit, List<Integer> inputs) {
        return ConcurrencyReducer.create(limit, Math.max(1, inputs.size()));
    }

    private static Integer callWithPermit(Semaphore permits, Callable<Integer> call) throws Exception {
        permits.acquire();
        try {
            return call.call();
        } finally {
            permits.release();
        }
    }
}
