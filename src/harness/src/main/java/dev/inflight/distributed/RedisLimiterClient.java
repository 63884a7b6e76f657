package dev.inflight.distributed;

import dev.inflight.Strategy;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * One process's connections to Redis, through one library's asynchronous API. All clients share one limit. Each method
 * makes calls within it until its future is cancelled.
 */
public interface RedisLimiterClient extends AutoCloseable {
    String LIMIT_NAME = "benchmark";

    /** Gives every peer the same callers, each of which makes one call with a permit after another. */
    static CompletableFuture<?> runCallers(int callerCount, Supplier<CompletionStage<?>> callWithPermit) {
        return Strategy.pool(callerCount)
                .forEach(Collections.nCopies(Integer.MAX_VALUE, callWithPermit), Supplier::get);
    }

    /** Spaces the permits evenly. */
    CompletableFuture<?> runAtRate(int ratePerSecond, int callerCount, Supplier<CompletableFuture<Void>> call);

    CompletableFuture<?> runInFlight(int limit, Supplier<CompletableFuture<Void>> call);

    @Override
    void close();
}
