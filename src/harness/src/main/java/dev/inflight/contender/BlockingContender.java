package dev.inflight.contender;

import dev.inflight.Blocking;
import dev.inflight.Strategy;
import dev.inflight.workload.Identified;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The library's ways to run a blocking function. Like the blocking peers, they call the operation and wait for its result. */
public enum BlockingContender implements Identified {
    BLOCKING_MAP("map with Blocking.of"),
    TO_GATHERER("toGatherer with Blocking.of");

    private final String label;

    BlockingContender(String label) {
        this.label = label;
    }

    @Override
    public String getLabel() {
        return label;
    }

    /** Opens one of these contenders or a {@link Contender}. */
    public static Runner openRunner(String id, Settings settings) {
        return Ids.find(BlockingContender.class, id)
                .map(found -> found.createRunner(settings))
                .orElseGet(() -> Contender.find(id).orElseThrow().open(settings));
    }

    private Runner createRunner(Settings settings) {
        Strategy pool = Strategy.pool(settings.limit());
        int bufferSize = settings.getBufferSize();
        return switch (this) {
            case BLOCKING_MAP -> (inputs, operation) -> pool.<Integer, Integer>map(inputs, toBlocking(operation));
            case TO_GATHERER ->
                (inputs, operation) -> CompletableFuture.<List<Integer>>completedFuture(inputs.stream()
                        .gather(pool.<Integer, Integer>toGatherer(toBlocking(operation), bufferSize))
                        .toList());
        };
    }

    private static Function<Integer, CompletableFuture<Integer>> toBlocking(Operation operation) {
        return Blocking.<Integer, Integer>of(input -> JdkPeers.awaitResult(operation.apply(input)));
    }
}
