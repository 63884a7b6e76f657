package dev.inflight.distributed;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.AsyncBucketProxy;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;

/** Batching is Bucket4j's fastest optimization that cannot exceed the limit; delaying and predicting can. */
final class Bucket4jRedisClient implements RedisLimiterClient {
    private final RedisClient client;
    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();

    Bucket4jRedisClient(String uri) {
        client = RedisClient.create(uri);
    }

    @Override
    public Supplier<CompletableFuture<Boolean>> createPermitSource(String name, long ratePerSecond) {
        AsyncBucketProxy bucket = createBucket(name, ratePerSecond, ratePerSecond);
        return () -> bucket.tryConsume(1);
    }

    /** A bucket admits its capacity on top of the rate, so that is 1. Waiting callers reserve their tokens. */
    @Override
    public LimitedRunner createRateLimit(String name, int ratePerSecond) {
        AsyncBucketProxy bucket = createBucket(name, 1, ratePerSecond);
        return LimitedRunner.ofCallers(
                call -> bucket.asScheduler().consume(1, scheduler).thenCompose(_ -> call.get()));
    }

    @Override
    public LimitedRunner createInFlightLimit(String name, int limit) {
        throw new UnsupportedOperationException("Bucket4j has no concurrency limit");
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
        client.shutdown();
    }

    private AsyncBucketProxy createBucket(String name, long capacity, long ratePerSecond) {
        BucketConfiguration configuration = BucketConfiguration.builder()
                .addLimit(limit -> limit.capacity(capacity).refillGreedy(ratePerSecond, Duration.ofSeconds(1)))
                .build();
        return Bucket4jLettuce.casBasedBuilder(client)
                .build()
                .asAsync()
                .builder()
                .withOptimization(Optimizations.batching())
                .build(name.getBytes(StandardCharsets.UTF_8), () -> CompletableFuture.completedFuture(configuration));
    }
}
