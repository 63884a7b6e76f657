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

    /** A bucket admits its capacity on top of the rate, so that is 1. Waiting callers reserve their tokens. */
    @Override
    public CompletableFuture<?> runAtRate(int ratePerSecond, int callerCount, Supplier<CompletableFuture<Void>> call) {
        AsyncBucketProxy bucket = createBucket(ratePerSecond);
        return RedisLimiterClient.runCallers(
                callerCount, () -> bucket.asScheduler().consume(1, scheduler).thenCompose(_ -> call.get()));
    }

    @Override
    public CompletableFuture<?> runInFlight(int limit, Supplier<CompletableFuture<Void>> call) {
        throw new UnsupportedOperationException("Bucket4j has no concurrency limit");
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
        client.shutdown();
    }

    private AsyncBucketProxy createBucket(long ratePerSecond) {
        BucketConfiguration configuration = BucketConfiguration.builder()
                .addLimit(limit -> limit.capacity(1).refillGreedy(ratePerSecond, Duration.ofSeconds(1)))
                .build();
        return Bucket4jLettuce.casBasedBuilder(client)
                .build()
                .asAsync()
                .builder()
                .withOptimization(Optimizations.batching())
                .build(
                        LIMIT_NAME.getBytes(StandardCharsets.UTF_8),
                        () -> CompletableFuture.completedFuture(configuration));
    }
}
