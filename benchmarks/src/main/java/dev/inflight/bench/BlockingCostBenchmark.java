package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.BlockingContender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Settings;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.IterationParams;

/**
 * What does it cost to run a blocking function on another thread, if it returns at once? Expect the contenders that reuse
 * threads to cost a fraction of those that start one for each call. The compiler competes with these threads for the cores,
 * hence the long warm-up.
 *
 * <pre>java -jar target/benchmarks.jar BlockingCostBenchmark -p contender=toGatherer,mapConcurrent</pre>
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(10_000) // The runner sets it to the parameter "operations".
@Fork(
        value = 6,
        jvmArgsAppend = {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 14, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class BlockingCostBenchmark {
    @Param("toGatherer")
    public String contender;

    @Param("20")
    public int limit;

    @Param("10000")
    public int operations;

    private List<Integer> inputs;
    private List<Integer> results;
    private ScheduledExecutorService timer;
    private Runner runner;
    private Watchdog watchdog;

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(BlockingCostBenchmark.class, "Cost per blocking call")
                .withDescription(
                        "The blocking function returns at once, so each row is the wall time and the allocation"
                                + " of running one call on another thread. The fixed thread pool keeps its platform threads"
                                + " between jobs, and queues all inputs at once.")
                .withSectionIndex(4)
                .withContenderRegistry()
                .withScorePerOperation()
                .withValues(
                        "contender",
                        List.of(
                                "toGatherer",
                                "blockingMap",
                                "mapConcurrent",
                                "threadPool",
                                "virtualThreads",
                                "parallelCollectors",
                                "mugParallelizer",
                                "structuredTaskScope"))
                .withLabels(BlockingContender::getLabel)
                .withRecommended("toGatherer", "blockingMap")
                .withReference("mapConcurrent")
                .withRows(Preset.SMOKE, over("operations", 1000).and("contender", "toGatherer", "blockingMap"))
                .withRows(Preset.FULL, over("contender", "toGatherer", "blockingMap", "mapConcurrent", "threadPool"));
    }

    @Setup(Level.Trial)
    public void setUpTrial() {
        Delays delays = Delays.ofMillis(new double[operations]);
        inputs = delays.getInputs();
        timer = Threads.createTimer();
        runner = BlockingContender.openRunner(contender, new Settings(limit, timer, Duration.ofSeconds(1), delays));
    }

    @Setup(Level.Iteration)
    public void startWatchdog(IterationParams iteration) {
        watchdog = Watchdog.start(Duration.ofMillis(iteration.getTime().convertTo(TimeUnit.MILLISECONDS))
                .plusMillis((long) operations * iteration.getBatchSize()));
    }

    @Benchmark
    public List<Integer> job() throws Exception {
        results = runner.run(inputs, CompletableFuture::completedFuture).get();
        return results;
    }

    /** Verifies each iteration's last job. */
    @TearDown(Level.Iteration)
    public void verifyResults() {
        watchdog.close();
        Checks.verifyOrder(inputs, results);
    }

    @TearDown(Level.Trial)
    public void tearDownTrial() {
        runner.close();
        timer.shutdownNow();
    }
}
