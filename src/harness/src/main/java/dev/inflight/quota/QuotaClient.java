package dev.inflight.quota;

import static dev.inflight.quota.LoopbackQuotaServer.PERIOD;
import static dev.inflight.quota.LoopbackQuotaServer.REQUESTS_PER_PERIOD;
import static dev.inflight.quota.LoopbackQuotaServer.TOKENS_PER_PERIOD;
import static java.net.http.HttpResponse.BodyHandlers.discarding;

import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.http.HttpOperation;
import dev.inflight.quota.QuotaServer.Call;
import dev.inflight.workload.Identified;
import io.github.bucket4j.Bucket;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;

/**
 * The clients of a {@link LoopbackQuotaServer}. All but {@link #HEADERS} are configured with its quotas, a burst of one
 * period and the same concurrency, and know only an estimate of each call's tokens before its response.
 */
public enum QuotaClient implements Identified {
    HEADERS("adaptive(), headers only"),
    ACTUAL_WEIGHT("budget, withActualWeight"),
    /** The same rate and burst over many periods, as the manual advises for a server that is a token bucket. */
    TOKEN_BUCKET("budget as a token bucket, withActualWeight"),
    BUCKET4J("Bucket4j with refunds"),
    /** Resilience4j has no way to return permits, so it is charged the estimates. */
    RESILIENCE4J("Resilience4j");

    /** Each estimate is this many times the actual tokens, as a request's maximum often is. */
    public static final int ESTIMATE_FACTOR = 4;

    private static final int MAX_IN_FLIGHT = 8;
    private static final int TOKEN_BUCKET_PERIOD_COUNT = 60;

    private interface PermitSource {
        void acquirePermit(long estimatedTokens) throws InterruptedException;
    }

    private final String label;

    QuotaClient(String label) {
        this.label = label;
    }

    @Override
    public String getLabel() {
        return label;
    }

    /** Makes each call until it succeeds, with a new limiter. */
    public void runJob(HttpClient client, LoopbackQuotaServer server, List<Call> calls)
            throws InterruptedException, ExecutionException {
        switch (this) {
            case HEADERS ->
                Strategy.pool(SharedLimit.adaptive())
                        .map(calls, HttpOperation.create(client, server::createRequest, discarding()))
                        .get();
            case ACTUAL_WEIGHT -> runWithBudget(client, server, calls, 1);
            case TOKEN_BUCKET -> runWithBudget(client, server, calls, TOKEN_BUCKET_PERIOD_COUNT);
            case BUCKET4J -> {
                Bucket requests = createBucket(REQUESTS_PER_PERIOD);
                Bucket tokens = createBucket(TOKENS_PER_PERIOD);
                PermitSource permits = estimate -> {
                    requests.asBlocking().consume(1);
                    tokens.asBlocking().consume(estimate);
                };
                runOnThreads(client, server, calls, permits, tokens::addTokens);
            }
            case RESILIENCE4J -> {
                RateLimiter requests = createRateLimiter(REQUESTS_PER_PERIOD);
                RateLimiter tokens = createRateLimiter(TOKENS_PER_PERIOD);
                PermitSource permits = estimate -> {
                    RateLimiter.waitForPermission(requests);
                    RateLimiter.waitForPermission(tokens, Math.toIntExact(estimate));
                };
                runOnThreads(client, server, calls, permits, _ -> {});
            }
        }
    }

    /** It does not read the headers, so that the row measures the refund alone. */
    private static void runWithBudget(HttpClient client, LoopbackQuotaServer server, List<Call> calls, int periodCount)
            throws InterruptedException, ExecutionException {
        SharedLimit limit = SharedLimit.builder()
                .inFlight(MAX_IN_FLIGHT)
                .rate(REQUESTS_PER_PERIOD, PERIOD, REQUESTS_PER_PERIOD)
                .budget(periodCount * TOKENS_PER_PERIOD, PERIOD.multipliedBy(periodCount), TOKENS_PER_PERIOD)
                .build();
        Strategy.pool(limit)
                .weighing(QuotaClient::estimateTokens)
                .map(
                        calls,
                        Operations.withActualWeight(
                                (Call call) -> client.sendAsync(server.createRequest(call), discarding())
                                        .thenApply(QuotaClient::requireNotThrottled),
                                LoopbackQuotaServer::getUsedTokens))
                .get();
    }

    private static HttpResponse<Void> requireNotThrottled(HttpResponse<Void> response) {
        if (response.statusCode() == 429) {
            throw new ThrottledException(getRetryDelay(response));
        }
        return response;
    }

    private static void runOnThreads(
            HttpClient client, LoopbackQuotaServer server, List<Call> calls, PermitSource permits, LongConsumer refund)
            throws InterruptedException, ExecutionException {
        try (ExecutorService workers =
                Executors.newFixedThreadPool(MAX_IN_FLIGHT, Thread.ofVirtual().factory())) {
            List<Future<?>> results = new ArrayList<>();
            for (Call call : calls) {
                results.add(workers.submit(() -> {
                    while (true) {
                        permits.acquirePermit(estimateTokens(call));
                        HttpResponse<Void> response = client.send(server.createRequest(call), discarding());
                        if (response.statusCode() != 429) {
                            refund.accept(estimateTokens(call) - LoopbackQuotaServer.getUsedTokens(response));
                            return response;
                        }
                        Thread.sleep(getRetryDelay(response));
                    }
                }));
            }
            for (Future<?> result : results) {
                result.get();
            }
        }
    }

    private static Duration getRetryDelay(HttpResponse<?> response) {
        return Duration.ofMillis(
                response.headers().firstValueAsLong("retry-after-ms").orElseThrow());
    }

    private static long estimateTokens(Call call) {
        return ESTIMATE_FACTOR * call.inputTokens();
    }

    private static Bucket createBucket(long capacity) {
        return Bucket.builder()
                .withNanosecondPrecision()
                .addLimit(limit -> limit.capacity(capacity).refillGreedy(capacity, PERIOD))
                .build();
    }

    private static RateLimiter createRateLimiter(long limit) {
        return RateLimiter.of(
                "quota",
                RateLimiterConfig.custom()
                        .limitForPeriod(Math.toIntExact(limit))
                        .limitRefreshPeriod(PERIOD)
                        .timeoutDuration(Duration.ofMinutes(1))
                        .build());
    }
}
