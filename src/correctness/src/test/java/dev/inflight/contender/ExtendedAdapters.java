package dev.inflight.contender;

import dev.inflight.workload.Operation;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The adapters that add the traits marked {@link TraitFootnote#ADAPTER} at a cost, and so are tested but not timed. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class ExtendedAdapters {
    private static final Map<Contender, Adapter> ADAPTERS = Map.of(
            Contender.REACTOR_FLAT_MAP_SEQUENTIAL, ExtendedAdapters::openFlatMapSequential,
            Contender.RX_CONCAT_MAP_EAGER, ExtendedAdapters::openFlowable,
            Contender.RX_OBSERVABLE, ExtendedAdapters::openObservable,
            Contender.RX_FLAT_MAP, ExtendedAdapters::openRxFlatMap,
            Contender.PEKKO_MAP_ASYNC, ExtendedAdapters::openMapAsync,
            Contender.SPOTIFY_REDUCER, ExtendedAdapters::openSpotifyReducer);

    private ExtendedAdapters() {}

    public static boolean hasAdapter(Contender contender) {
        return ADAPTERS.containsKey(contender);
    }

    /** Opens the form of {@code contender} that has every declared trait. */
    public static Runner openRunner(Contender contender, Settings settings) {
        return ADAPTERS.getOrDefault(contender, contender::open).open(settings);
    }

    /** A null result is an empty {@code Mono}, which would add no element to the list. */
    private static Runner openFlatMapSequential(Settings settings) {
        return (inputs, operation) -> Flux.fromIterable(inputs)
                .flatMapSequential(
                        input -> Mono.fromFuture(operation.apply(input)).singleOptional(), settings.limit(), 1)
                .<List<Integer>>collect(ArrayList::new, (results, result) -> results.add(result.orElse(null)))
                .toFuture();
    }

    private static Runner openFlowable(Settings settings) {
        return (inputs, operation) -> RxPeers.toFuture(Flowable.fromIterable(inputs)
                .concatMapEager(input -> wrapInOptional(operation.apply(input)).toFlowable(), settings.limit(), 1)
                .toList()
                .map(ExtendedAdapters::unwrapOptionals));
    }

    private static Runner openObservable(Settings settings) {
        return (inputs, operation) -> RxPeers.toFuture(Observable.fromIterable(inputs)
                .concatMapEager(input -> wrapInOptional(operation.apply(input)).toObservable(), settings.limit(), 1)
                .toList()
                .map(ExtendedAdapters::unwrapOptionals));
    }

    private static Runner openRxFlatMap(Settings settings) {
        return RxPeers.openByIndex(settings, ExtendedAdapters::toCancellingMaybe);
    }

    /** {@code mapAsync} drops a null result, and does not cancel the stages of a failed stream. */
    private static Runner openMapAsync(Settings settings) {
        return new PekkoRunner(settings) {
            @Override
            public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) {
                CompletableFuture<Void> jobEnded = new CompletableFuture<>();
                return Source.from(inputs)
                        .mapAsync(limit, input -> {
                            CompletableFuture<Integer> call = operation.apply(input);
                            jobEnded.thenRun(() -> call.cancel(true));
                            return call.thenApply(Optional::ofNullable);
                        })
                        .runWith(Sink.seq(), system)
                        .toCompletableFuture()
                        .whenComplete((_, _) -> jobEnded.complete(null))
                        .thenApply(results -> results.stream()
                                .map(result -> result.orElse(null))
                                .toList());
            }
        };
    }

    /** The reducer cannot cancel a call that has started, so the job's completion cancels it directly. */
    private static Runner openSpotifyReducer(Settings settings) {
        return (inputs, operation) -> {
            CompletableFuture<Void> jobEnded = new CompletableFuture<>();
            CompletableFuture<List<Integer>> job = FuturePeers.openSpotifyReducer(settings)
                    .run(inputs, input -> {
                        if (jobEnded.isDone()) {
                            return CompletableFuture.failedFuture(new CancellationException());
                        }
                        CompletableFuture<Integer> call = operation.apply(input);
                        jobEnded.thenRun(() -> call.cancel(true));
                        return call;
                    });
            return job.whenComplete((_, _) -> jobEnded.complete(null));
        };
    }

    /** RxJava unsubscribes from a disposed stage without cancelling it. */
    private static Maybe<Integer> toCancellingMaybe(CompletableFuture<Integer> call) {
        return Maybe.fromCompletionStage(call).doFinally(() -> call.cancel(true));
    }

    private static Single<Optional<Integer>> wrapInOptional(CompletableFuture<Integer> call) {
        return toCancellingMaybe(call).map(Optional::of).defaultIfEmpty(Optional.empty());
    }

    private static List<Integer> unwrapOptionals(List<Optional<Integer>> results) {
        return results.stream().map(result -> result.orElse(null)).toList();
    }
}
