package dev.inflight.contender;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Reactor. Like the other reactive libraries it gets no scheduler: a thread hand-off would only add cost, and {@code boundedElastic}
 * has at most ten threads per core. Prefetch is 1 because each inner source has one value.
 */
@SuppressWarnings("NullAway") // Only an empty Mono gives null.
final class ReactorPeers {
    private ReactorPeers() {}

    static Runner openFlatMapSequential(Settings settings) {
        return (inputs, operation) -> Flux.fromIterable(inputs)
                .flatMapSequential(input -> Mono.fromFuture(operation.apply(input)), settings.limit(), 1)
                .<List<Integer>>collect(() -> new ArrayList<>(inputs.size()), List::add)
                .toFuture();
    }

    static Runner openFlatMap(Settings settings) {
        return (inputs, operation) -> {
            Integer[] results = new Integer[inputs.size()];
            return Flux.range(0, results.length)
                    .flatMap(
                            index -> Mono.fromFuture(operation.apply(inputs.get(index)))
                                    .doOnNext(result -> results[index] = result),
                            settings.limit(),
                            1)
                    .then(Mono.just(Arrays.asList(results)))
                    .toFuture();
        };
    }
}
