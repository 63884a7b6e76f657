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
import dev.inflight.workload.Ids;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * How much of a limit in Redis do busy clients get across a network? Expect nearly all of it from a limiter that needs no
 * round trip for each permit, and never more. The clients run throughout a fork, and an invocation waits for one start.
 *
 * <pre>java -jar target/benchmarks.jar RedisSharingBenchmark -p clients=1,4,16 -p addedLatencyMillis=0,50</pre>
 */
@Warmup(iterations = 1, time = 3)
@Measurement(iterations = 1, time = 2)
public class RedisSharingBenchmark extends AverageTimeBenchmark {
    private static final SecondaryMetric MEAN_USE =
            SecondaryMetric.ofMean("percentOfLimit", "%", "% of limit", "{}% of the limit");
    private static final SecondaryMetric PEAK_USE =
            SecondaryMetric.ofMaximum("peakPercentOfLimit", "%", "peak % of limit", "peak {}% of the limit");
    private static final SecondaryMetric SCRIPT_CALLS = SecondaryMetric.ofMean(
            "scriptCallsPerPermit", "calls", "script calls per permit", "{} script calls per permit");

    private static final Duration CALL_DURATION = Duration.ofMillis(50);
    private static final int IN_FLIGHT = 20;
    private static final int MIN_CALLER_COUNT = 32;

    @Param("inflight")
    public String contender;

    /** {@code inFlight}, or a rate such as {@code 200/s}. */
    @Param("200/s")
    public String bindingLimit;

    @Param("4")
    public int clients;

    @Param("20")
    public String addedLatencyMillis;

    private final CountingApi api = new CountingApi();
    private final Semaphore starts = new Semaphore(0);
    private final List<CompletableFuture<?>> jobs = new ArrayList<>();
    private RedisServer server;
    private LoopbackProxy proxy;
    private List<RedisLimiterClient> connections;
    private long initialScriptCallCount;
    private long startCount;
    private long initialNanos;

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(RedisSharingBenchmark.class, "A limit in Redis")
                .withDescription(
                        "Clients with endless work share an evenly spaced rate, or " + IN_FLIGHT
                                + " in flight, for calls of " + CALL_DURATION.toMillis()
                                + " ms. Each has its own connections,"
                                + " and a proxy adds the round trip. They share one JVM, and the machine with Redis."
                                + " The time is that between starts. The API server counts the peak: starts in any second, or calls in flight.")
                .withRequiredProgram(RedisServer.PROGRAM)
                .withContenders(RedisContender.class)
                .withRecommended("inflight")
                .withRowFilter(row -> !row.getParam("bindingLimit").equals("inFlight")
                        || Ids.get(RedisContender.class, row.getContenderId()).hasInFlightLimit())
                .withValidator(
                        "bindingLimit",
                        ParameterValidator.oneOf(List.of("inFlight", "20/s", "200/s", "1000/s", "5000/s")))
                .withValidator("addedLatencyMillis", ParameterValidator.oneOf(List.of("0", "1", "5", "10", "20", "50")))
                .withValidator("clients", ParameterValidator.countUpTo(64))
                .withParameterFormat("clients", count -> count.equals("1") ? "1 client" : count + " clients")
                .withParameterFormat(
                        "bindingLimit", limit -> limit.equals("inFlight") ? IN_FLIGHT + " in flight" : limit)
                .withParameterFormat(
                        "addedLatencyMillis", millis -> millis.equals("0") ? "loopback" : millis + " ms round trip")
                .withMetrics(MEAN_USE, PEAK_USE, SCRIPT_CALLS)
                .withSetupSeconds(3)
                .withRows(Preset.SMOKE, over("clients", 1).and("bindingLimit", "200/s", "inFlight"))
                .withRows(
                        Preset.FULL,
                        over("bindingLimit", "200/s").and("clients", 16).and("addedLatencyMillis", "50"),
                        over("bindingLimit", "inFlight").and("clients", 4).and("addedLatencyMillis", "50"),
                        over("bindingLimit", "1000/s").and("clients", 1).and("addedLatencyMillis", "0"),
                        over("bindingLimit", "5000/s").and("clients", 4).and("addedLatencyMillis", "20"));
    }

    @Setup(Level.Trial)
    public void startClients() throws IOException, InterruptedException {
        server = new RedisServer();
        Duration latency = Duration.ofMillis(Long.parseLong(addedLatencyMillis));
        proxy = new LoopbackProxy(server.getPort(), latency);
        String uri = latency.isZero() ? server.getUri() : proxy.getUri();
        RedisContender selected = Ids.get(RedisContender.class, contender);
        connections = IntStream.range(0, clients)
                .mapToObj(_ -> CompletableFuture.supplyAsync(() -> selected.connect(uri), Thread::startVirtualThread))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        for (RedisLimiterClient client : connections) {
            // A quarter of a second's worth of callers covers a call and several round trips.
            jobs.add(
                    isRateBound()
                            ? client.runAtRate(
                                    getLimit(), Math.max(MIN_CALLER_COUNT, getLimit() / clients / 4), this::call)
                            : client.runInFlight(IN_FLIGHT, this::call));
        }
    }

    @Setup(Level.Iteration)
    public void resetCounters() {
        initialScriptCallCount = server.getScriptCallCount();
        startCount = 0;
        api.resetPeaks();
        starts.drainPermits();
        initialNanos = System.nanoTime();
    }

    @Benchmark
    public void job() throws InterruptedException {
        Checks.verifyCondition(starts.tryAcquire(30, TimeUnit.SECONDS), "no call started in 30 s");
        startCount++;
    }

    @TearDown(Level.Iteration)
    public void recordMetrics() {
        // A client whose job has failed would leave its share to the others.
        jobs.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
        double maxStartCount = (double) getLimit()
                * (System.nanoTime() - initialNanos)
                / (isRateBound() ? TimeUnit.SECONDS.toNanos(1) : CALL_DURATION.toNanos());
        MEAN_USE.recordValue(100 * startCount / maxStartCount);
        PEAK_USE.recordValue(100.0 * (isRateBound() ? api.getPeakPerSecond() : api.getPeakInFlight()) / getLimit());
        SCRIPT_CALLS.recordValue((double) (server.getScriptCallCount() - initialScriptCallCount) / startCount);
    }

    @TearDown(Level.Trial)
    public void stopClients() throws IOException {
        jobs.forEach(job -> job.cancel(true));
        connections.parallelStream().forEach(RedisLimiterClient::close);
        proxy.close();
        server.close();
    }

    private CompletableFuture<Void> call() {
        CompletableFuture<Void> response = api.call(CALL_DURATION);
        starts.release();
        return response;
    }

    private boolean isRateBound() {
        return !bindingLimit.equals("inFlight");
    }

    private int getLimit() {
        return isRateBound() ? Integer.parseInt(bindingLimit.replace("/s", "")) : IN_FLIGHT;
    }
}
