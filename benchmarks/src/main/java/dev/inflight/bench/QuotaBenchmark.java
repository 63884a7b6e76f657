package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.quota.LoopbackQuotaServer;
import dev.inflight.quota.QuotaClient;
import dev.inflight.quota.QuotaServer.Call;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Ids;
import java.io.IOException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/**
 * How close does each client come to a server's request and token quotas, when a call's tokens are known only from its
 * response? Expect those that read headers or refund near the best time, and the other about four times slower.
 *
 * <pre>java -jar target/benchmarks.jar QuotaBenchmark -p contender=headers,bucket4j</pre>
 */
public class QuotaBenchmark extends AverageTimeBenchmark {
    private static final SecondaryMetric PERCENT_THROTTLED =
            SecondaryMetric.ofMean("percentThrottled", "%", "% throttled", "{}% throttled");

    private static final int MEAN_TOKENS = 1000;
    private static final int MAX_WARM_UP_CALLS = 200;
    private static final double SECONDS_PER_CALL =
            1e-3 * LoopbackQuotaServer.PERIOD.toMillis() * MEAN_TOKENS / LoopbackQuotaServer.TOKENS_PER_PERIOD;

    @Param("headers")
    public String contender;

    @Param("500")
    public int calls;

    private QuotaClient quotaClient;
    private LoopbackQuotaServer server;
    private HttpClient client;
    private List<Call> inputs;
    private Watchdog watchdog;
    private long elapsedNanos;

    @Setup(Level.Trial)
    public void startServer() throws IOException, InterruptedException, ExecutionException {
        quotaClient = Ids.get(QuotaClient.class, contender);
        server = new LoopbackQuotaServer();
        client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        inputs = new Random(Delays.SEED)
                .longs(calls, MEAN_TOKENS / 2, MEAN_TOKENS * 3 / 2)
                .mapToObj(tokenCount -> new Call(tokenCount, 0))
                .toList();
        quotaClient.runJob(client, server, Collections.nCopies(Math.min(calls, MAX_WARM_UP_CALLS), new Call(1, 0)));
    }

    @Setup(Level.Invocation)
    public void resetQuotas() {
        server.resetQuotas();
        watchdog = Watchdog.start(
                Duration.ofNanos((long) (20 * server.getMinJobNanos(inputs))).plusSeconds(30));
    }

    @Benchmark
    public void job() throws InterruptedException, ExecutionException {
        long startNanos = System.nanoTime();
        quotaClient.runJob(client, server, inputs);
        elapsedNanos = System.nanoTime() - startNanos;
    }

    @TearDown(Level.Invocation)
    public void verifyJob() {
        watchdog.close();
        int servedCount = server.getServedCount();
        Checks.verifyCondition(servedCount == calls, "the server served " + servedCount + " of " + calls + " calls");
        TIME_OVER_BEST.recordValue(elapsedNanos / server.getMinJobNanos(inputs));
        PERCENT_THROTTLED.recordValue(100.0 * server.getThrottledCount() / (calls + server.getThrottledCount()));
    }

    @TearDown(Level.Trial)
    public void stopServer() {
        client.shutdownNow();
        server.close();
    }

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(QuotaBenchmark.class, "Quota headers")
                .withDescription(
                        "Each row is one job against an HTTP server on loopback, with token buckets for requests"
                                + " and tokens that it announces in OpenAI's headers. The adaptive limit is given no number. The"
                                + " others are given the quotas, and estimates of four times the actual tokens; Resilience4j cannot"
                                + " refund the difference. A budget bounds every window of its period, so as a token bucket it"
                                + " spans 60 of the server's periods, with the bucket's size as its burst."
                                + " Over best is the time divided by the least that the quotas allow.")
                .withSectionIndex(9)
                .withContenders(QuotaClient.class)
                .withValidator("calls", ParameterValidator.countUpTo(100_000))
                .withParameterFormat("calls", count -> count + " calls")
                .withRecommended("headers", "actualWeight", "tokenBucket")
                .withMetrics(TIME_OVER_BEST, PERCENT_THROTTLED)
                .withSetupSeconds(1)
                .withJobSeconds(row -> SECONDS_PER_CALL
                        * row.getIntParam("calls")
                        * ("resilience4j".equals(row.getParam("contender")) ? QuotaClient.ESTIMATE_FACTOR : 1))
                .withRows(Preset.SMOKE, over("calls", 20))
                .withRows(Preset.FULL, Sweep.DEFAULTS);
    }
}
