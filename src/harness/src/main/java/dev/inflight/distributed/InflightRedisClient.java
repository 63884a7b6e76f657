package dev.inflight.distributed;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.redis.RedisLimitStore;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A job on a shared limit, which needs no number of callers. */
final class InflightRedisClient implements RedisLimiterClient {
    private final RedisLimitStore store;

    InflightRedisClient(String uri) {
        store = RedisLimitStore.connect(uri);
    }

    @Override
    public CompletableFuture<?> runAtRate(int ratePerSecond, int callerCount, Supplier<CompletableFuture<Void>> call) {
        return runJob(SharedLimit.builder().rate(ratePerSecond, Duration.ofSeconds(1)), call);
    }

    @Override
    public CompletableFuture<?> runInFlight(int limit, Supplier<CompletableFuture<Void>> call) {
        return runJob(SharedLimit.builder().inFlight(limit), call);
    }

    @Override
    public void close() {
        store.close();
    }

    private CompletableFuture<?> runJob(SharedLimit.Builder builder, Supplier<CompletableFuture<Void>> call) {
        return Strategy.pool(builder.withStore(store, LIMIT_NAME).build())
                .forEach(Collections.nCopies(Integer.MAX_VALUE, call), Supplier::get);
    }
}
