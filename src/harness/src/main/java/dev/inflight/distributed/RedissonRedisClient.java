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
    public Supplier<CompletableFuture<Boolean>> createPermitSource(String name, long ratePerSecond) {
        RRateLimiter limiter = createRateLimiter(name, ratePerSecond, 1);
        return () -> limiter.tryAcquireAsync().toCompletableFuture();
    }

    @Override
    public LimitedRunner createRateLimit(String name, int ratePerSecond) {
        RRateLimiter limiter = createRateLimiter(name, ratePerSecond, WINDOWS_PER_SECOND);
        return LimitedRunner.ofCallers(call -> limiter.acquireAsync().thenCompose(_ -> call.get()));
    }

    /** This is the semaphore whose permits return if their holder is killed. */
    @Override
    public LimitedRunner createInFlightLimit(String name, int limit) {
        RPermitExpirableSemaphore semaphore = client.getPermitExpirableSemaphore(name);
        semaphore.trySetPermits(limit);
        return LimitedRunner.ofCallers(call -> semaphore
                .acquireAsync(LEASE_SECONDS, TimeUnit.SECONDS)
                .thenCompose(permitId -> call.get().thenCompose(_ -> semaphore.releaseAsync(permitId))));
    }

    @Override
    public void close() {
        client.shutdown();
    }

    private RRateLimiter createRateLimiter(String name, long ratePerSecond, int windowsPerSecond) {
        RRateLimiter limiter = client.getRateLimiter(name);
        limiter.trySetRate(
                RateType.OVERALL,
                ratePerSecond / windowsPerSecond,
                Duration.ofSeconds(1).dividedBy(windowsPerSecond));
        return limiter;
    }
}
