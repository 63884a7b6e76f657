package dev.inflight.bench;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Settings;
import dev.inflight.latency.Latencies;
import dev.inflight.simulation.TypicalDraw;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.SecondaryMetric;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Delays;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Latency;
import dev.inflight.workload.Operation;
import dev.inflight.workload.Probe;
import dev.inflight.workload.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

/**
 * One whole job on the real timer per invocation. The timer determines a job's duration, so a fork needs one job to warm
 * up and one to three to measure. Per-invocation fixtures keep the verification out of the timed part, and their cost
 * is negligible beside a job of milliseconds.
 */
@Warmup(iterations = 1, time = 50, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 1, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public abstract class TimedJob extends AverageTimeBenchmark {
    public static final SecondaryMetric PEAK_IN_FLIGHT =
            SecondaryMetric.ofMaximum("peakInFlight", "calls", "peak", "peak {}");
    public static final SecondaryMetric TIME_OVER_IDEAL =
            SecondaryMetric.ofRatio("timeOverIdeal", "over ideal", "{}× the ideal");
    public static final SecondaryMetric IDEAL_TIME =
            SecondaryMetric.ofMean("idealTime", "ms", "ideal ms", "ideal {} ms");
    public static final SecondaryMetric CALLS = SecondaryMetric.ofMean("calls", "calls", "calls", "{} calls");

    private static final int WARMUP_CALL_COUNT = 10_000;

    @Param("20")
    public int limit;

    @Param("lognormal")
    public String distribution;

    @Param("400")
    public int operations;

    /** The contender whose limit and call count the job is verified against; the pool for one outside the registry. */
    Contender subject;

    Latency latency;
    Duration hedgeAge;
    Delays delays;
    List<Integer> inputs;
    Runner runner;
    Operation operation;
    ScheduledExecutorService timer;
    List<Integer> results;
    Probe probe;
    long startNanos;
    long elapsedNanos;

    private Watchdog watchdog;

    /** Returns the settings that subclasses share. */
    static BenchmarkDescriptor createDescriptor(Class<? extends TimedJob> benchmarkClass, String title) {
        return new BenchmarkDescriptor(benchmarkClass, title)
                .withContenderRegistry()
                .withValidator("contender", ParameterValidator.oneOf(Ids.listAll(Contender.class)))
                .withMetrics(TIME_OVER_IDEAL, PEAK_IN_FLIGHT)
                .withRows(Preset.SMOKE, Sweep.over("operations", 100))
                .withSetupSeconds(0.6)
                .withJobSeconds(JobDuration::estimateSeconds);
    }

    @Setup(Level.Trial)
    public void setUpTrial(BenchmarkParams params) throws Exception {
        String id = params.getParamsKeys().contains(BenchmarkCase.CONTENDER)
                ? params.getParam(BenchmarkCase.CONTENDER)
                : params.getBenchmark().replaceFirst(".*\\.", "");
        subject = Contender.find(id).orElse(Contender.POOL);
        latency = Latencies.resolve(distribution);
        hedgeAge = latency.getHedgeAge();
        delays = drawDelays();
        inputs = delays.getInputs();
        timer = Threads.createTimer();
        runner = createRunner(new Settings(limit, timer, hedgeAge, delays));
        warmUpRunner();
        openResources();
    }

    @Setup(Level.Invocation)
    public void setUpJob() {
        operation = createOperation();
        watchdog = Watchdog.start(Duration.ofNanos(2 * delays.getTotalNanos()).plusMillis(operations));
        startNanos = System.nanoTime();
    }

    /** Ends the timed part, and keeps the results for {@link #verifyJob}. */
    List<Integer> awaitResults(Future<List<Integer>> job) throws Exception {
        results = job.get();
        elapsedNanos = System.nanoTime() - startNanos;
        return results;
    }

    @TearDown(Level.Invocation)
    public void tearDownJob() throws InterruptedException {
        awaitIdle();
        watchdog.close();
        verifyJob();
        long idealNanos = getIdealNanos();
        IDEAL_TIME.recordValue(idealNanos / 1e6);
        TIME_OVER_IDEAL.recordValue((double) elapsedNanos / idealNanos);
    }

    @TearDown(Level.Trial)
    public void tearDownTrial() {
        runner.close();
        timer.shutdownNow();
        closeResources();
    }

    Delays drawDelays() {
        return TypicalDraw.select(latency, operations, limit);
    }

    Runner createRunner(Settings settings) {
        return subject.open(settings);
    }

    long getIdealNanos() {
        return delays.getIdealNanos(limit);
    }

    /** Waits for the calls that a job left in flight. */
    void awaitIdle() throws InterruptedException {}

    /** Opens what a subclass keeps for the whole trial. */
    void openResources() throws Exception {}

    void closeResources() {}

    Operation createOperation() {
        return createOperation(delays.createAttemptDelays());
    }

    /** Creates an operation with the given delay for each input, and sets {@link #probe} to count its calls. */
    Operation createOperation(IntToLongFunction delayNanos) {
        FakeOperation fake = new FakeOperation(timer, delayNanos);
        probe = fake.getProbe();
        return fake;
    }

    /** Fails the benchmark if the results, the peak or the call count are wrong. */
    void verifyJob() {
        Checks.verifyOrder(subject.keepsResults() ? inputs : List.of(), results);
        Checks.verifyPeak(subject.getMaxInFlight(limit), probe.getPeak());
        Checks.verifyCallCount(subject, operations, probe.getCallCount());
        PEAK_IN_FLIGHT.recordValue(probe.getPeak());
        CALLS.recordValue(probe.getCallCount());
    }

    /** Timed jobs mostly wait, so alone they would warm a fast contender's code more than a slow one's. */
    private void warmUpRunner() throws Exception {
        List<Integer> warmupInputs =
                inputs.stream().limit(Completion.MAX_RECURSIVE_CALLS).toList();
        try (Watchdog _ = Watchdog.start(Duration.ofMillis(WARMUP_CALL_COUNT))) {
            for (int callCount = 0; callCount < WARMUP_CALL_COUNT; callCount += warmupInputs.size()) {
                runner.run(warmupInputs, createOperation(_ -> 0)).get();
            }
        }
    }
}
