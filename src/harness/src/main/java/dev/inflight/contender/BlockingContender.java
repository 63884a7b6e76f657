package dev.inflight.contender;

import dev.inflight.Blocking;
import dev.inflight.Strategy;
import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The library's ways to run a blocking function. Like the blocking peers, they call the operation and wait for its result. */
public enum BlockingContender {
    BLOCKING_MAP("map with Blocking.of"),
    TO_GATHERER("toGatherer with Blocking.of");

    public static final int BUFFER_SIZE_PER_SLOT = 20;

    private final String label;

    BlockingContender(String label) {
        this.label = label;
    }

    /** Returns the label of one of these contenders, or else {@code id}. */
    public static String getLabel(String id) {
        return Ids.find(BlockingContender.class, id).map(found -> found.label).orElse(id);
    }

    /** Opens one of these contenders or a {@link Contender}. */
    public static Runner openRunner(String id, Settings settings) {
        return Ids.find(BlockingContender.class, id)
                .map(found -> found.createRunner(settings.limit()))
                .orElseGet(() -> Contender.find(id).orElseThrow().open(settings));
    }

    private Runner createRunner(int limit) {
        Strategy pool = Strategy.pool(limit);
        int bufferSize = (int) Math.min(Integer.MAX_VALUE, (long) BUFFER_SIZE_PER_SLOT * limit);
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
