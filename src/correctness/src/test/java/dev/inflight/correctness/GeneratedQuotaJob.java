package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.quota.HeaderFormat;
import dev.inflight.quota.QuotaServer;
import dev.inflight.quota.QuotaServer.Call;
import dev.inflight.quota.ServerQuota;
import dev.inflight.quota.ServerQuota.Resource;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A seeded job against a server with quotas, on the simulated clock. The server's clock is skewed by up to an hour. */
@SuppressWarnings("FutureReturnValueIgnored")
final class GeneratedQuotaJob {
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final long MEAN_TOKENS = 1000;
    /** Headers round to seconds, so a run repeats only from a fixed time. */
    private static final Instant EPOCH = Instant.parse("2020-01-01T00:00:00Z");

    record Score(double timeOverBest, int callCount, int throttledCount) {}

    /** A null delay stands for a success. */
    private record Response(Call call, Map<String, String> headers, Duration retryDelay) {
        Map<String, List<String>> getHeaderLists() {
            return headers.entrySet().stream()
                    .collect(Collectors.toMap(Map.Entry::getKey, header -> List.of(header.getValue())));
        }
    }

    private final SimulatedClock clock = new SimulatedClock();
    private final SplittableRandom random;
    private final QuotaServer server;
    private final List<Call> calls;
    private final long periodNanos;
    private final long callsPerPeriod;
    private final long tokensPerPeriod;
    private final long latencyNanos;
    private final boolean announcesAtArrival;
    private final double otherShare;
    private int throttledCount;

    GeneratedQuotaJob(long seed, HeaderFormat format, boolean hasOtherClient) {
        random = new SplittableRandom(seed);
        periodNanos = SECOND_NANOS
                * switch (format) {
                    case OPENAI, ANTHROPIC -> 60;
                    case GITHUB -> 3600;
                    case DISCORD, IETF -> random.nextLong(5, 61);
                };
        callsPerPeriod = random.nextLong(50, 400);
        tokensPerPeriod = callsPerPeriod * MEAN_TOKENS;
        latencyNanos = (long) (Math.min(periodNanos, 60 * SECOND_NANOS) * random.nextDouble(0.002, 0.04));
        announcesAtArrival = random.nextBoolean();
        otherShare = hasOtherClient ? random.nextDouble(0.1, 0.5) : 0;
        calls = Stream.generate(this::createCall)
                .limit((long) (callsPerPeriod * random.nextDouble(5, 10)))
                .toList();
        server =
                new QuotaServer(format, createQuotas(format), EPOCH.plusMillis(random.nextLong(-3_600_000, 3_600_000)));
    }

    /** Runs the job with no number configured and no weights. */
    Score runWithHeaders() {
        SharedLimit limit = SharedLimit.builder().adaptive().timedBy(clock).build();
        var operation = Operations.withRateLimitHeaders(this::sendCall, Response::getHeaderLists);
        return awaitScore(Strategy.pool(limit).map(calls, operation.andThen(stage -> stage.thenApply(this::getCall))));
    }

    /** Runs the job with a budget of the server's input tokens, and estimates that are a multiple of the actual weight. */
    Score runWithActualWeight(boolean usesBurst, int estimateFactor) {
        return runWithBudget(1, usesBurst ? tokensPerPeriod : 1, estimateFactor);
    }

    Score runAsTokenBucket(int estimateFactor) {
        return runWithBudget(60, tokensPerPeriod, estimateFactor);
    }

    private Score runWithBudget(int periodCount, long burst, int estimateFactor) {
        SharedLimit limit = SharedLimit.builder()
                .budget(periodCount * tokensPerPeriod, Duration.ofNanos(periodCount * periodNanos), burst)
                .timedBy(clock)
                .build();
        return awaitScore(Strategy.pool(limit)
                .weighing((Call call) -> estimateFactor * call.inputTokens())
                .map(
                        calls,
                        Operations.withActualWeight(
                                (Call call) -> sendCall(call).thenApply(this::getCall), Call::inputTokens)));
    }

    private List<ServerQuota> createQuotas(HeaderFormat format) {
        List<ServerQuota> quotas = new ArrayList<>();
        if (format == HeaderFormat.OPENAI || format == HeaderFormat.ANTHROPIC) {
            long requestLimit =
                    (long) (callsPerPeriod * random.nextDouble(format == HeaderFormat.OPENAI ? 1.3 : 0.7, 2));
            quotas.add(new ServerQuota(Resource.REQUESTS, requestLimit, periodNanos, true));
            quotas.add(new ServerQuota(Resource.INPUT_TOKENS, tokensPerPeriod, periodNanos, true));
        } else {
            quotas.add(new ServerQuota(Resource.REQUESTS, callsPerPeriod, periodNanos, false));
        }
        if (format == HeaderFormat.ANTHROPIC) {
            long outputLimit = 1000 * (long) (callsPerPeriod * random.nextDouble(0.2, 0.4));
            quotas.add(new ServerQuota(Resource.OUTPUT_TOKENS, outputLimit, periodNanos, true));
        } else if (format == HeaderFormat.IETF) {
            quotas.add(new ServerQuota(Resource.REQUESTS, 3 * callsPerPeriod, 4 * periodNanos, false));
        }
        return quotas;
    }

    private Call createCall() {
        return new Call(random.nextLong(MEAN_TOKENS / 5, MEAN_TOKENS * 9 / 5), random.nextLong(50, 450));
    }

    private Call getCall(Response response) {
        if (response.retryDelay() != null) {
            throw new ThrottledException(response.retryDelay());
        }
        return response.call();
    }

    private Score awaitScore(Future<?> job) {
        if (otherShare > 0) {
            scheduleOtherCall();
        }
        clock.runUntilDone(job);
        job.resultNow();
        double bestNanos = server.getMinLastStartNanos(calls, otherShare) + latencyNanos;
        return new Score(clock.getNanos() / bestNanos, calls.size(), throttledCount);
    }

    /** The other client's calls arrive as a Poisson process, and it does not repeat those that are throttled. */
    private void scheduleOtherCall() {
        double meanIntervalNanos = (double) periodNanos / callsPerPeriod / otherShare;
        schedule(meanIntervalNanos * random.nextExponential(), () -> {
            Call call = createCall();
            if (server.admitCall(call, clock.getNanos()) == 0) {
                server.finishCall(call, clock.getNanos());
            }
            scheduleOtherCall();
        });
    }

    /** Delays vary in both directions, so calls arrive and return out of order. */
    private CompletableFuture<Response> sendCall(Call call) {
        CompletableFuture<Response> response = new CompletableFuture<>();
        schedule(latencyNanos * random.nextDouble(0.02, 0.08), () -> {
            long delayNanos = server.admitCall(call, clock.getNanos());
            Map<String, String> arrivalHeaders = server.createHeaders(clock.getNanos());
            if (delayNanos > 0) {
                throttledCount++;
                Duration retryDelay = Duration.ofSeconds(Math.ceilDiv(delayNanos, SECOND_NANOS));
                schedule(0.05 * latencyNanos, () -> response.complete(new Response(call, arrivalHeaders, retryDelay)));
                return;
            }
            schedule(latencyNanos * random.nextDouble(0.45, 1.45), () -> {
                server.finishCall(call, clock.getNanos());
                Map<String, String> headers =
                        announcesAtArrival ? arrivalHeaders : server.createHeaders(clock.getNanos());
                response.complete(new Response(call, headers, null));
            });
        });
        return response;
    }

    private void schedule(double delayNanos, Runnable task) {
        clock.schedule(task, (long) delayNanos, NANOSECONDS);
    }
}
