package dev.inflight.contender;

import com.spotify.futures.CompletableFutures;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.workload.Identified;
import java.time.Duration;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The pool through each run method and option of the library, so that each has its cost measured. {@code map}, hedging
 * and longest first are {@link Contender}s.
 */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum ApiVariant implements Identified {
    FOR_EACH("forEach", ApiVariant::openForEach),
    MAP_OUTCOMES("mapOutcomes", ApiVariant::openMapOutcomes),
    FOR_EACH_OUTCOME("forEachOutcome", ApiVariant::openForEachOutcome),
    FOR_EACH_IN_ORDER(
            "forEachInOrder",
            settings -> StreamingContender.FOR_EACH_IN_ORDER.open(settings.limit(), settings.getBufferSize())),
    PUBLISH_IN_ORDER("publishInOrder", ApiVariant::openPublisher),
    SHARED_LIMIT("one job on a shared limit", settings -> Strategy.pool(SharedLimit.of(settings.limit()))::map),
    CALL("SharedLimit.call", settings -> openSingleCalls(settings, builder -> builder), true),
    CALL_INLINE(
            "SharedLimit.call, starting waiters inline",
            settings -> openSingleCalls(settings, SharedLimit.Builder::startingWaitersInline)),
    TIMEOUT("timeout", settings -> createPool(settings).timeout(Duration.ofMinutes(1))::map),
    RETRYING("retrying", settings -> createPool(settings).retrying(3)::map),
    /** Fewer keys than the usual limit, so every input waits in the read-ahead. */
    TEN_KEYS("perKey, 10 keys", settings -> openOnePerKey(settings, 10)),
    THOUSAND_KEYS("perKey, 1,000 keys", settings -> openOnePerKey(settings, 1000)),
    MILLION_KEYS("perKey, 1,000,000 keys", settings -> openOnePerKey(settings, 1_000_000));

    private final String label;
    private final Function<Settings, Runner> adapter;
    private final boolean usesLibraryThread;

    ApiVariant(String label, Function<Settings, Runner> adapter) {
        this(label, adapter, false);
    }

    ApiVariant(String label, Function<Settings, Runner> adapter, boolean usesLibraryThread) {
        this.label = label;
        this.adapter = adapter;
        this.usesLibraryThread = usesLibraryThread;
    }

    @Override
    public String getLabel() {
        return label;
    }

    /** Whether it starts operations on a thread of the library's. */
    public boolean usesLibraryThread() {
        return usesLibraryThread;
    }

    public Runner open(Settings settings) {
        return adapter.apply(settings);
    }

    private static Strategy createPool(Settings settings) {
        return Strategy.pool(settings.limit());
    }

    /** It keeps no results, so it returns the first {@code progress().succeeded()} inputs. */
    private static Runner openForEach(Settings settings) {
        Strategy pool = createPool(settings);
        return (inputs, operation) -> {
            var job = pool.forEach(inputs, operation);
            return job.thenApply(
                    _ -> inputs.subList(0, Math.toIntExact(job.progress().succeeded())));
        };
    }

    private static Runner openMapOutcomes(Settings settings) {
        Strategy pool = createPool(settings);
        return (inputs, operation) -> pool.mapOutcomes(inputs, operation).thenApply(ApiVariant::createValueView);
    }

    /** A view, since the results of {@code map} are not read in the timed part either. */
    private static List<Integer> createValueView(Outcomes<Integer, Integer> outcomes) {
        List<Outcome<Integer, Integer>> all = outcomes.all();
        return new AbstractList<>() {
            @Override
            public Integer get(int index) {
                return all.get(index).value();
            }

            @Override
            public int size() {
                return all.size();
            }
        };
    }

    private static Runner openForEachOutcome(Settings settings) {
        Strategy pool = createPool(settings);
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            return pool.forEachOutcome(inputs, operation, outcome -> results[(int) outcome.index()] = outcome.value())
                    .thenApply(_ -> Arrays.asList(results));
        };
    }

    /** Written like {@link FuturePeers#openSpotifyReducer}, which it is compared with. */
    private static Runner openSingleCalls(Settings settings, UnaryOperator<SharedLimit.Builder> option) {
        return (inputs, operation) -> {
            SharedLimit limit = option.apply(SharedLimit.builder().inFlight(settings.limit()))
                    .build();
            List<CompletableFuture<Integer>> calls = new ArrayList<>(inputs.size());
            for (Integer input : inputs) {
                calls.add(limit.call(() -> operation.apply(input)));
            }
            return CompletableFutures.allAsList(calls);
        };
    }

    /** The keys are allocated before timing, as host names would be, and are assigned round-robin. */
    private static Runner openOnePerKey(Settings settings, int keyCount) {
        int inputCount = settings.delays().size();
        Integer[] distinctKeys =
                IntStream.range(0, Math.min(keyCount, inputCount)).boxed().toArray(Integer[]::new);
        Integer[] keysByInput = new Integer[inputCount];
        Arrays.setAll(keysByInput, input -> distinctKeys[input % keyCount]);
        StrategyFor<Integer> strategy = createPool(settings).perKey((Integer input) -> keysByInput[input], 1);
        return strategy::map;
    }

    private static Runner openPublisher(Settings settings) {
        Strategy pool = createPool(settings);
        int bufferSize = settings.getBufferSize();
        return (inputs, operation) -> {
            ListSubscriber subscriber = new ListSubscriber(inputs.size());
            pool.<Integer, Integer>publishInOrder(inputs, operation, bufferSize).subscribe(subscriber);
            return subscriber.job;
        };
    }

    private static final class ListSubscriber implements Flow.Subscriber<Integer> {
        private final CompletableFuture<List<Integer>> job = new CompletableFuture<>();
        private final List<Integer> results;

        ListSubscriber(int size) {
            results = new ArrayList<>(size);
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(Integer result) {
            results.add(result);
        }

        @Override
        public void onError(Throwable error) {
            job.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            job.complete(results);
        }
    }
}
