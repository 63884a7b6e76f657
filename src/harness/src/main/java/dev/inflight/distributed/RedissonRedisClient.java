package dev.inflight.distributed;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

final class RedissonRedisClient implements RedisLimiterClient {
    /** Redisson admits a window's permits at once, so it spaces them only through a short window. */
    private static final int WINDOWS_PER_SECOND = 20;

    private static final long LEASE_SECONDS = 10;

    private final RedissonClient client;

    RedissonRedisClient(String uri) {
        Config config = new Config();
        config.useSingleServer().setAddress(uri);
        client = Redisson.create(config);
    }

    @Override
    public CompletableFuture<?> runAtRate(int ratePerSecond, int callerCount, Supplier<CompletableFuture<Void>> call) {
        RRateLimiter limiter = client.getRateLimiter(LIMIT_NAME);
        limiter.trySetRate(
                RateType.OVERALL,
                ratePerSecond / WINDOWS_PER_SECOND,
                Duration.ofSeconds(1).dividedBy(WINDOWS_PER_SECOND));
        return RedisLimiterClient.runCallers(
                callerCount, () -> limiter.acquireAsync().thenCompose(_ -> call.get()));
    }

    /** This is the semaphore whose permits return if their holder is killed. */
    @Override
    public CompletableFuture<?> runInFlight(int limit, Supplier<CompletableFuture<Void>> call) {
        RPermitExpirableSemaphore semaphore = client.getPermitExpirableSemaphore(LIMIT_NAME);
        semaphore.trySetPermits(limit);
        return RedisLimiterClient.runCallers(
                limit,
                () -> semaphore
                        .acquireAsync(LEASE_SECONDS, TimeUnit.SECONDS)
                        .thenCompose(permitId -> call.get().thenCompose(_ -> semaphore.releaseAsync(permitId))));
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
