package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.Strategy;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.workload.LoopbackServer;
import dev.inflight.workload.Operation;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Does the ranking hold over real HTTP, against a server that rejects what is over {@code limit}? Expect so, with no
 * rejection for any strategy that has a limit, and all at once fast and rejected. The server works on after a cancel, so
 * on {@code stalls} hedging is rejected if it cancels its losers, and not otherwise.
 *
 * <pre>java -jar target/benchmarks.jar HttpBenchmark</pre>
 */
@Warmup(iterations = 1, time = 600, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class HttpBenchmark extends ContenderJob {
    private static final SecondaryMetric SUCCESSES =
            SecondaryMetric.ofMean("successes", "calls", "successes", "{} succeeded");
    private static final SecondaryMetric REJECTIONS =
            SecondaryMetric.ofMean("rejections", "calls", "rejections", "{} rejected");
    private static final int WARMUP_JOB_COUNT = 25;
    private static final int MAX_WARMUP_REQUESTS = 10_000;

    @Param({"allAtOnce", "batches", "window", "chain", "pool"})
    public String contender;

    private final Set<Integer> servedInputs = ConcurrentHashMap.newKeySet();
    private final Queue<Future<?>> sentRequests = new ConcurrentLinkedQueue<>();
    private int successCount;
    private LoopbackServer server;
    private LoopbackServer.Traffic traffic;
    private HttpClient client;
    private List<HttpRequest> requests;

    @Override
    void openResources() throws Exception {
        server = new LoopbackServer(limit);
        client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        requests = inputs.stream()
                .map(input -> HttpRequest.newBuilder(server.getUri(input)).build())
                .toList();
        warmUpHttp();
    }

    /** Timed jobs alone would warm the client and the server more for a fast contender than for a slow one. */
    private void warmUpHttp() throws Exception {
        int calls = Math.min(MAX_WARMUP_REQUESTS, WARMUP_JOB_COUNT * operations);
        Watchdog watchdog = Watchdog.start(Duration.ofMillis(calls));
        Strategy.pool(limit)
                .forEach(
                        IntStream.range(0, calls)
                                .mapToObj(call -> call % operations)
                                .toList(),
                        this::sendRequest)
                .get();
        watchdog.close();
    }

    @Override
    Operation createOperation() {
        IntToLongFunction delayNanos = delays.createAttemptDelays();
        traffic = server.serve(input -> new LoopbackServer.Reply(LoopbackServer.OK, delayNanos.applyAsLong(input)));
        servedInputs.clear();
        sentRequests.clear();
        return input -> {
            CompletableFuture<Integer> call = subject.reliesOnCancelling()
                    ? recoverFromClosedConnection(sendRequest(input), input)
                    : sendRequest(input);
            sentRequests.add(call);
            return call;
        };
    }

    private CompletableFuture<Integer> sendRequest(Integer input) {
        return client.sendAsync(requests.get(input), HttpResponse.BodyHandlers.ofString())
                .thenApply(this::readResponse);
    }

    /**
     * A cancel that races with its response can make HttpClient close a connection that another request has taken over. That
     * request then ends as a rejected one does, without a success.
     */
    static CompletableFuture<Integer> recoverFromClosedConnection(CompletableFuture<Integer> call, Integer input) {
        return call.exceptionallyCompose(error -> error.getCause() instanceof IOException
                ? CompletableFuture.completedFuture(input)
                : CompletableFuture.failedFuture(error));
    }

    /** A rejection also has its input as the body, so the order is verified for both. */
    private Integer readResponse(HttpResponse<String> response) {
        Integer input = Integer.valueOf(response.body());
        if (response.statusCode() == LoopbackServer.OK) {
            servedInputs.add(input);
        }
        return input;
    }

    /** A hedged job does not wait for its losing attempts, which must not overlap the next job. */
    @Override
    void awaitIdle() throws InterruptedException {
        successCount = servedInputs.size();
        while (!sentRequests.stream().allMatch(Future::isDone)) {
            Thread.sleep(1);
        }
        traffic.awaitIdle();
    }

    @Override
    void verifyJob() {
        Checks.verifyOrder(subject.keepsResults() ? inputs : List.of(), results);
        if (!subject.reliesOnCancelling()) {
            Checks.verifyPeak(subject.getMaxInFlight(limit), traffic.peak());
        }
        PEAK_IN_FLIGHT.recordValue(traffic.peak());
        SUCCESSES.recordValue(successCount);
        REJECTIONS.recordValue(traffic.rejections());
    }

    @Override
    void closeResources() {
        server.close();
    }

    public static BenchmarkDescriptor describe() {
        return createDescriptor(HttpBenchmark.class, "Real HTTP")
                .withDescription("The same job runs over HTTP against a loopback server, which counts the calls in"
                        + " flight and rejects those above the limit with status 429.")
                .withSectionIndex(3)
                .withMetrics(TIME_OVER_IDEAL, PEAK_IN_FLIGHT, SUCCESSES, REJECTIONS)
                .withSetupSeconds(3)
                .withRows(Preset.SMOKE, over("operations", 100).and("contender", "allAtOnce", "pool"))
                .withRows(
                        Preset.FULL,
                        over("contender", "window", "pool"),
                        over("contender", "poolHedged", "poolHedgedCancelling").and("distribution", "stalls"));
    }
}
