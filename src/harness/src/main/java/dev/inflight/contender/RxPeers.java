package dev.inflight.contender;

import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** RxJava, with no scheduler and prefetch 1, for the reasons in {@link ReactorPeers}. */
final class RxPeers {
    private RxPeers() {}

    static Runner openFlowable(Settings settings) {
        return (inputs, operation) -> toFuture(Flowable.fromIterable(inputs)
                .concatMapEager(input -> Flowable.fromCompletionStage(operation.apply(input)), settings.limit(), 1)
                .toList(Math.max(1, inputs.size())));
    }

    /** RxJava's docs suggest it for up to about a thousand items. With no backpressure it costs less. */
    static Runner openObservable(Settings settings) {
        return (inputs, operation) -> toFuture(Observable.fromIterable(inputs)
                .concatMapEager(input -> Observable.fromCompletionStage(operation.apply(input)), settings.limit(), 1)
                .toList(Math.max(1, inputs.size())));
    }

    static Runner openFlatMap(Settings settings) {
        return openByIndex(settings, Maybe::fromCompletionStage);
    }

    /** {@code flatMapMaybe} costs much less than {@code flatMap} on pending stages, and takes a null result as empty. */
    static Runner openByIndex(Settings settings, Function<CompletableFuture<Integer>, Maybe<Integer>> source) {
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            return Flowable.range(0, results.length)
                    .flatMapMaybe(
                            index -> source.apply(operation.apply(inputs.get(index)))
                                    .doOnSuccess(result -> results[index] = result),
                            false,
                            settings.limit())
                    .ignoreElements()
                    .toCompletionStage(Arrays.asList(results))
                    .toCompletableFuture();
        };
    }

    static CompletableFuture<List<Integer>> toFuture(Single<List<Integer>> results) {
        return results.toCompletionStage().toCompletableFuture();
    }
}
