package dev.inflight.bench;

import static dev.inflight.suite.Sweep.METHOD;
import static dev.inflight.suite.Sweep.over;

import dev.inflight.Strategy;
import dev.inflight.contender.Contender;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Distribution;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Warmup;

/**
 * How long does each strategy take to run {@code operation} on all {@code inputs}? Each call waits on a timer for a delay
 * from {@code distribution}. {@link TimedJob} prepares the job before the timed part, and verifies it afterwards.
 *
 * <pre>java -jar target/benchmarks.jar StrategyBenchmark -p distribution=pareto -p limit=5,20</pre>
 */
public class StrategyBenchmark extends TimedJob {
    /** One call at a time: the sum of all delays. The job takes seconds, so it needs no warm-up. */
    @Benchmark
    @Warmup(iterations = 0)
    public List<Integer> sequential() throws Exception {
        return awaitResults(Strategy.sequential().map(inputs, operation));
    }

    /** Starts every call and awaits each in turn. It takes as long as the slowest call, and ignores the limit. */
    @Benchmark
    public List<Integer> awaitEach() throws Exception {
        return awaitResults(Strategy.awaitEach().map(inputs, operation));
    }

    /** Starts every call and awaits them together. Expect the time and the peak of {@link #awaitEach}. */
    @Benchmark
    public List<Integer> allAtOnce() throws Exception {
        return awaitResults(Strategy.allAtOnce().map(inputs, operation));
    }

    /** Each group waits for its slowest call. Expect it last among those that use the limit. */
    @Benchmark
    public List<Integer> batches() throws Exception {
        return awaitResults(Strategy.batches(limit).map(inputs, operation));
    }

    /** A slot is freed only when the oldest call ends. Expect it a little ahead of the batches. */
    @Benchmark
    public List<Integer> window() throws Exception {
        return awaitResults(Strategy.window(limit).map(inputs, operation));
    }

    /** Each slot is assigned its next input in advance. Expect it close behind the pool. */
    @Benchmark
    public List<Integer> chain() throws Exception {
        return awaitResults(Strategy.chain(limit).map(inputs, operation));
    }

    /** The chain without a list of results. Expect the same time. */
    @Benchmark
    public List<Integer> chainForEach() throws Exception {
        return awaitResults(Strategy.chain(limit).forEach(inputs, operation).thenApply(_ -> List.of()));
    }

    /** Starts the next call as soon as any call ends. Expect it within 3% of the ideal. */
    @Benchmark
    public List<Integer> pool() throws Exception {
        return awaitResults(Strategy.pool(limit).map(inputs, operation));
    }

    /** Sends a slow call a second time. Expect it to beat the pool if the tail is long. */
    @Benchmark
    public List<Integer> poolHedged() throws Exception {
        return awaitResults(Strategy.poolHedged(limit, hedgeAge, timer).map(inputs, operation));
    }

    /** Also frees the losing attempt's slot. Expect it ahead of {@link #poolHedged}. */
    @Benchmark
    public List<Integer> poolHedgedCancelling() throws Exception {
        return awaitResults(
                Strategy.poolHedged(limit, hedgeAge, timer).cancellingLosers().map(inputs, operation));
    }

    /** Knows each delay and starts with the longest. Expect it to beat the pool, as no slow call starts late. */
    @Benchmark
    public List<Integer> poolLongestFirst() throws Exception {
        return awaitResults(
                Strategy.<Integer>poolLongestFirst(limit, delays::getNanos).map(inputs, operation));
    }

    /** The same with estimates that are off by up to 2×. Expect nearly the same gain. */
    @Benchmark
    public List<Integer> poolLongestFirstRough() throws Exception {
        return awaitResults(Strategy.<Integer>poolLongestFirst(limit, delays::getEstimatedNanos)
                .map(inputs, operation));
    }

    /** The report's section, and the rows of each preset. */
    public static BenchmarkDescriptor describe() {
        List<String> mainStrategyIds = Contender.listStrategies().stream()
                .filter(strategy -> !strategy.isVariant())
                .map(Contender::getId)
                .toList();
        Sweep pareto = over(METHOD, "pool", "window").and("distribution", "pareto");
        // A job of few calls per slot lasts about as long as its slowest call, which understates the differences.
        Sweep highLimit = pareto.and("limit", 100).and("operations", 4000);
        return createDescriptor(StrategyBenchmark.class, "Time to finish")
                .withDescription("Each row is the wall time of one job. The ideal is the time of a pool without"
                        + " overhead on the same delays. The peak is the highest number of calls in flight.")
                .withSectionIndex(0)
                .withRows(Preset.DEFAULT, over(METHOD, mainStrategyIds), pareto, highLimit)
                .withRows(
                        Preset.FULL,
                        Sweep.DEFAULTS,
                        over(METHOD, "pool", "window", "batches").and("distribution", Distribution.getIds()),
                        over(METHOD, "chain").and("distribution", "pareto"),
                        over(METHOD, "poolHedged", "poolHedgedCancelling", "poolLongestFirstRough")
                                .and("distribution", "pareto", "stalls"),
                        highLimit,
                        pareto.and("limit", 100));
    }
}
