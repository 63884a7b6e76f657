package dev.inflight.distributed;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.redis.RedisLimitStore;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

final class InflightRedisClient implements RedisLimiterClient {
    private final RedisLimitStore store;

    InflightRedisClient(String uri) {
        store = RedisLimitStore.connect(uri);
    }

    @Override
    public Supplier<CompletableFuture<Boolean>> createPermitSource(String name, long ratePerSecond) {
        SharedLimit limit = configureRate(ratePerSecond).withStore(store, name).build();
        CompletableFuture<Boolean> granted = CompletableFuture.completedFuture(true);
        return () -> limit.call(() -> granted);
    }

    @Override
    public LimitedRunner createRateLimit(String name, int ratePerSecond) {
        return createRunner(configureRate(ratePerSecond), name);
    }

    @Override
    public LimitedRunner createInFlightLimit(String name, int limit) {
        return createRunner(SharedLimit.builder().inFlight(limit), name);
    }

    @Override
    public void close() {
        store.close();
    }

    private static SharedLimit.Builder configureRate(long ratePerSecond) {
        return SharedLimit.builder().rate(ratePerSecond, Duration.ofSeconds(1));
    }

    private LimitedRunner createRunner(SharedLimit.Builder builder, String name) {
        Strategy pool = Strategy.pool(builder.withStore(store, name).build());
        return (callCount, call) -> pool.forEach(Collections.nCopies(callCount, call), Supplier::get);
    }
}
