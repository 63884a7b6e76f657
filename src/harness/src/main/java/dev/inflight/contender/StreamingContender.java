package dev.inflight.contender;

import dev.inflight.workload.Identified;
import java.util.function.BiFunction;

/** The contenders that stream in order and have a buffer size separate from the limit. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum StreamingContender implements Identified {
    FOR_EACH_IN_ORDER("forEachInOrder", InOrder::openConsumer),
    TRANSFORM_IN_ORDER("transformInOrder in a Reactor pipeline", InOrder::openReactorTransform);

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
}
