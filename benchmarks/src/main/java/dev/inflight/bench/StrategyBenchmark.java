package dev.inflight.bench;

import static dev.inflight.suite.Sweep.METHOD;
import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.Contender;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Distribution;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Warmup;

/**
 * How long does each strategy take? Expect the pool at the ideal, the chain close behind, and the window and batches
 * further back the longer the delays' tail. Each method runs the contender that has its name.
 *
 * <pre>java -jar target/benchmarks.jar StrategyBenchmark -p distribution=pareto -p limit=5,20</pre>
 */
public class StrategyBenchmark extends TimedJob {
    /** A job of few calls per slot lasts about as long as its slowest call, which understates the differences. */
    static final Sweep HIGH_LIMIT = over("limit", 100).and("operations", 4000);

    public static BenchmarkDescriptor describe() {
        List<String> mainStrategyIds = Contender.listStrategies().stream()
                .filter(strategy -> !strategy.isVariant())
                .map(Contender::getId)
                .toList();
        return createDescriptor(StrategyBenchmark.class, "Time to finish")
                .withDescription("Each row is the wall time of one job. The ideal is the time of a pool without"
                        + " overhead on the same delays. The peak is the highest number of calls in flight.")
                .withSectionIndex(0)
                .withRows(
                        Preset.DEFAULT,
                        over(METHOD, mainStrategyIds),
                        over(METHOD, "pool", "window").and("distribution", "pareto"),
                        HIGH_LIMIT.and(METHOD, "pool", "window").and("distribution", "pareto"))
                .withRows(
                        Preset.FULL,
                        Sweep.DEFAULTS,
                        over(METHOD, "pool", "window", "batches").and("distribution", Distribution.getIds()),
                        over(METHOD, "chain").and("distribution", "pareto"),
                        over(METHOD, "poolHedged", "poolHedgedCancelling", "poolLongestFirstRough")
                                .and("distribution", "pareto", "stalls"),
                        HIGH_LIMIT.and(METHOD, "pool", "window").and("distribution", "pareto"),
                        over(METHOD, "pool", "window")
                                .and("distribution", "pareto")
                                .and("limit", 100));
    }

    /** The job takes seconds, so the first job's cold code is within the timer's noise. */
    @Benchmark
    @Warmup(iterations = 0)
    public List<Integer> sequential() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> awaitEach() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> allAtOnce() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> batches() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> window() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> chain() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> chainForEach() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> pool() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> poolHedged() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> poolHedgedCancelling() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> poolLongestFirst() throws Exception {
        return runJob();
    }

    @Benchmark
    public List<Integer> poolLongestFirstRough() throws Exception {
        return runJob();
    }
}
