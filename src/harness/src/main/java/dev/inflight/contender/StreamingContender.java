package dev.inflight.contender;

import dev.inflight.Strategy;
import dev.inflight.workload.Identified;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;

/** The contenders that stream in order and have a buffer size separate from the limit. Each fills a list. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum StreamingContender implements Identified {
    FOR_EACH_IN_ORDER("forEachInOrder", StreamingContender::openConsumer),
    TRANSFORM_IN_ORDER("transformInOrder in a Reactor pipeline", StreamingContender::openReactorTransform);

    private final String label;
    private final BiFunction<Integer, Integer, Runner> adapter;

    StreamingContender(String label, BiFunction<Integer, Integer, Runner> adapter) {
        this.label = label;
        this.adapter = adapter;
    }

    @Override
    public String getLabel() {
        return label;
    }

    /** At most {@code bufferSize} inputs are started and not yet delivered. */
    public Runner open(int limit, int bufferSize) {
        return adapter.apply(limit, bufferSize);
    }

    private static Runner openConsumer(int limit, int bufferSize) {
        Strategy pool = Strategy.pool(limit);
        return (inputs, operation) -> {
            List<Integer> results = new ArrayList<>(inputs.size());
            return pool.forEachInOrder(inputs, operation, bufferSize, results::add)
                    .thenApply(_ -> results);
        };
    }

    /** {@link ReactorPeers#openFlatMapSequential} with only that operator replaced. */
    @SuppressWarnings("NullAway") // Only an empty Mono gives null.
    private static Runner openReactorTransform(int limit, int bufferSize) {
        Strategy pool = Strategy.pool(limit);
        return (inputs, operation) -> Flux.fromIterable(inputs)
                .transform(source -> JdkFlowAdapter.flowPublisherToFlux(pool.<Integer, Integer>transformInOrder(
                        JdkFlowAdapter.publisherToFlowPublisher(source), operation, bufferSize)))
                .<List<Integer>>collect(() -> new ArrayList<>(inputs.size()), List::add)
                .toFuture();
    }
}
