package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.BlockingContender;
import dev.inflight.contender.Settings;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Ids;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.Warmup;

/**
 * What does it cost to run a blocking function on another thread, if it returns at once? Expect the contenders that reuse
 * threads to cost a fraction of those that start one for each call. The compiler competes with these threads for the cores,
 * hence the long warm-up.
 *
 * <pre>java -jar target/benchmarks.jar BlockingCostBenchmark -p contender=toGatherer,mapConcurrent</pre>
 */
@OperationsPerInvocation(10_000) // The runner sets it to the parameter "operations".
@Fork(
        value = 6,
        jvmArgsAppend = {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 14, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class BlockingCostBenchmark extends CostJob {
    @Param("toGatherer")
    public String contender;

    @Param("10000")
    public int operations;

    @Setup(Level.Trial)
    public void setUpTrial() {
        Delays delays = Delays.ofMillis(new double[operations]);
        inputs = delays.getInputs();
        runner = BlockingContender.openRunner(contender, new Settings(limit, timer, Duration.ofSeconds(1), delays));
    }

    @Benchmark
    public List<Integer> job() throws Exception {
        results = runner.run(inputs, CompletableFuture::completedFuture).get();
        return results;
    }

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(BlockingCostBenchmark.class, "Cost per blocking call")
                .withDescription(
                        "The blocking function returns at once, so each row is the wall time and the allocation"
                                + " of running one call on another thread. The fixed thread pool keeps its platform threads"
                                + " between jobs, and queues all inputs at once.")
                .withSectionIndex(4)
                .withContenderRegistry()
                .withScorePerOperation()
                .withValues("contender", List.of("toGatherer", "blockingMap"), BlockingBenchmark.PEER_IDS)
                .withLabels(id -> Ids.getLabel(BlockingContender.class, id))
                .withRecommended("toGatherer", "blockingMap")
                .withReference("mapConcurrent")
                .withRows(Preset.SMOKE, over("operations", 1000).and("contender", "toGatherer", "blockingMap"))
                .withRows(Preset.FULL, over("contender", "toGatherer", "blockingMap", "mapConcurrent", "threadPool"));
    }
}
