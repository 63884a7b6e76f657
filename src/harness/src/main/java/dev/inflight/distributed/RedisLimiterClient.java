package dev.inflight.distributed;

import dev.inflight.Strategy;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;

/** One process's connections to Redis, through one library's asynchronous API. Clients share the limits of one name. */
public interface RedisLimiterClient extends AutoCloseable {
    /** How many callers of a client may wait for a permit at a time. */
    int CALLER_COUNT = 32;

    /** Runs a job within a limit. */
    interface LimitedRunner {
        CompletableFuture<?> runCalls(int callCount, Supplier<CompletableFuture<Integer>> call);

        /** Gives every peer the same callers, each of which makes one call with a permit after another. */
        static LimitedRunner ofCallers(
                Function<Supplier<CompletableFuture<Integer>>, CompletionStage<?>> callWithPermit) {
            return (callCount, call) ->
                    Strategy.pool(CALLER_COUNT).forEach(Collections.nCopies(callCount, call), callWithPermit);
        }
    }

    /** Returns what takes one permit of a rate without waiting for one, and completes with whether it got it. */
    Supplier<CompletableFuture<Boolean>> createPermitSource(String name, long ratePerSecond);

    /** Returns a limit that spaces its permits evenly. */
    LimitedRunner createRateLimit(String name, int ratePerSecond);

    LimitedRunner createInFlightLimit(String name, int limit);

    @Override
    void close();
}
