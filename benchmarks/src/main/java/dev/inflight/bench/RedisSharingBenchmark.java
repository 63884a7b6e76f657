package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.distributed.CountingApi;
import dev.inflight.distributed.LoopbackProxy;
import dev.inflight.distributed.RedisContender;
import dev.inflight.distributed.RedisLimiterClient;
import dev.inflight.distributed.RedisServer;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * How close do clients with uneven work come to the best time when their limit in Redis binds? Expect a few percent, no
 * overrun, and equal shares.
 *
 * <pre>java -jar target/benchmarks.jar RedisSharingBenchmark -p clients=1,4,16 -p addedLatencyMillis=0,1</pre>
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(3)
@Warmup(iterations = 1, time = 50, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 1, time = 50, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class RedisSharingBenchmark {
    private static final SecondaryMetric TIME_OVER_BEST =
            SecondaryMetric.ofRatio("timeOverBest", "over best", "{}× the best time");
    private static final SecondaryMetric PEAK_USE =
            SecondaryMetric.ofMaximum("peakPercentOfLimit", "%", "peak % of limit", "peak {}% of the limit");
    private static final SecondaryMetric SHARE_DEVIATION =
            SecondaryMetric.ofMaximum("shareDeviationPercent", "%", "% off an equal share", "{}% off an equal share");

    private static final Duration CALL_DURATION = Duration.ofMillis(50);
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final int RATE = 400;
    private static final int IN_FLIGHT = 20;
    private static final int FIRST_CLIENT_WORK_FACTOR = 4;

    @Param("inflight")
    public String contender;

    @Param("rate")
    public String bindingLimit;

    @Param("4")
    public int clients;

    @Param("1")
    public String addedLatencyMillis;

    @Param("700")
    public int calls;

    private RedisServer server;
    private LoopbackProxy proxy;
    private List<RedisLimiterClient> connections;
    private List<RedisLimiterClient.LimitedRunner> runners;
    private CountingApi api;
    private int invocationCount;
    private long elapsedNanos;

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(RedisSharingBenchmark.class, "A limit in Redis that binds")
                .withDescription("Clients share " + RATE + " evenly spaced calls a second or " + IN_FLIGHT
                        + " in flight, for calls of "
                        + CALL_DURATION.toMillis() + " ms. One has " + FIRST_CLIENT_WORK_FACTOR
                        + " times the work of each other."
                        + " A peer's client has " + RedisLimiterClient.CALLER_COUNT
                        + " callers. For calls in flight, Redisson uses RPermitExpirableSemaphore, and Bucket4j has no limit."
                        + " The peak is counted by the API server, and shares while all clients are busy.")
                .withRequiredProgram(RedisServer.PROGRAM)
                .withValues("contender", RedisContender.getIds())
                .withLabels(RedisContender::getLabel)
                .withRecommended("inflight")
                .withRowFilter(row -> row.getParam("bindingLimit").equals("rate")
                        || RedisContender.findById(row.getContenderId())
                                .orElseThrow()
                                .hasInFlightLimit())
                .withValues("bindingLimit", List.of("rate", "inFlight"))
                .withValues("addedLatencyMillis", List.of("0", "1"))
                .withValidator("clients", ParameterValidator.countUpTo(64))
                .withValidator("calls", ParameterValidator.countUpTo(100_000))
                .withParameterFormat("clients", count -> count.equals("1") ? "1 client" : count + " clients")
                .withParameterFormat("calls", count -> count + " calls")
                .withParameterFormat("bindingLimit", part -> part + " binds")
                .withParameterFormat(
                        "addedLatencyMillis", millis -> millis.equals("0") ? "loopback" : millis + " ms added")
                .withMetrics(TIME_OVER_BEST, PEAK_USE, SHARE_DEVIATION)
                .withSetupSeconds(1)
                .withJobSeconds(row -> (double) row.getIntParam("calls") / RATE)
                .withRows(Preset.SMOKE, over("calls", 70).and("addedLatencyMillis", "1"))
                .withRows(Preset.FULL, over("addedLatencyMillis", "1").and("clients", 4, 16));
    }

    @Setup(Level.Trial)
    public void startServer() throws IOException, InterruptedException {
        server = new RedisServer(List.of());
        Duration latency = Duration.ofMillis(Long.parseLong(addedLatencyMillis));
        proxy = new LoopbackProxy(server.getPort(), latency);
        String uri = latency.isZero() ? server.getUri() : proxy.getUri();
        RedisContender selected = RedisContender.findById(contender).orElseThrow();
        connections =
                Stream.generate(() -> selected.connect(uri)).limit(clients).toList();
    }

    @Setup(Level.Invocation)
    public void createLimits() {
        String name = "job" + invocationCount++;
        runners = connections.stream()
                .map(client -> isRateBound()
                        ? client.createRateLimit(name, RATE)
                        : client.createInFlightLimit(name, IN_FLIGHT))
                .toList();
        api = new CountingApi();
    }

    @Benchmark
    public void job() throws Exception {
        long startNanos = System.nanoTime();
        int smallCallCount = calls / (clients - 1 + FIRST_CLIENT_WORK_FACTOR);
        CompletableFuture<?>[] jobs = new CompletableFuture<?>[clients];
        for (int index = 0; index < clients; index++) {
            int callCount = index == 0 ? calls - (clients - 1) * smallCallCount : smallCallCount;
            int clientIndex = index;
            jobs[index] = runners.get(index).runCalls(callCount, () -> api.call(clientIndex, 1, CALL_DURATION));
        }
        CompletableFuture.allOf(jobs).get(10, TimeUnit.MINUTES);
        elapsedNanos = System.nanoTime() - startNanos;
    }

    @TearDown(Level.Invocation)
    public void recordMetrics() {
        if (api.getStartCount() != calls) {
            throw new IllegalStateException("expected " + calls + " calls, but the server saw " + api.getStartCount());
        }
        double bestNanos = isRateBound()
                ? (calls - 1.0) * PERIOD.toNanos() / RATE + CALL_DURATION.toNanos()
                : (double) Math.ceilDiv(calls, IN_FLIGHT) * CALL_DURATION.toNanos();
        TIME_OVER_BEST.recordValue(elapsedNanos / bestNanos);
        PEAK_USE.recordValue(
                isRateBound() ? 100.0 * api.getMaxWindowWeight(PERIOD) / RATE : 100.0 * api.getPeak() / IN_FLIGHT);
        SHARE_DEVIATION.recordValue(100 * api.getMaxShareDeviation());
    }

    @TearDown(Level.Trial)
    public void stopServer() throws IOException {
        connections.forEach(RedisLimiterClient::close);
        proxy.close();
        server.close();
    }

    private boolean isRateBound() {
        return bindingLimit.equals("rate");
    }
}
