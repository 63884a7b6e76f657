package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.ApiVariant;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Settings;
import dev.inflight.contender.Trait;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Ids;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.Warmup;

/**
 * What does a contender cost per operation when nothing waits? Expect the pool to cost about twice the lower bound
 * ({@code -p contender=floor}), which is a minimal {@code whenComplete} loop. Every score includes the harness, whose own
 * cost is the {@code baseline} row. Forks differ by 10% or more on a shared machine, so there are 8. The rows that use two
 * threads compete with the compiler for two cores, and need the whole warm-up.
 *
 * <pre>java -jar target/benchmarks.jar OverheadBenchmark -p completion=later -p operations=10,1000</pre>
 */
@OperationsPerInvocation(1000) // The runner sets it to the parameter "operations".
// A heap that is still growing charges page faults to whoever allocates most. The timer can outrun the caller for
// a whole job, and a contender that recurses on completed stages then needs the deeper stack.
@Fork(
        value = 8,
        jvmArgsAppend = {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-Xss4m"})
@Warmup(iterations = 8, time = 250, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 250, timeUnit = TimeUnit.MILLISECONDS)
public class OverheadBenchmark extends CostJob {
    public static final String BASELINE = "baseline";
    public static final String LOWER_BOUND = "floor";

    /** The full preset has a similar variant, or a cheaper operator of the same library. */
    private static final Set<String> IDS_ONLY_BY_NAME = Set.of(
            "mapOutcomes",
            "forEachOutcome",
            "publishInOrder",
            "tenKeys",
            "millionKeys",
            "rxConcatMapEager",
            "rxFlatMap",
            "mutinyMerge");

    /** Far above any pause, so that no second attempt is made: its cost is that of a call. */
    private static final Duration HEDGE_AGE = Duration.ofSeconds(10);

    /** A {@link Contender}, an {@link ApiVariant}, {@link #BASELINE} or {@link #LOWER_BOUND}. */
    @Param("pool")
    public String contender;

    @Param({"complete", "later", "timer"})
    public String completion;

    @Param("1000")
    public int operations;

    private Completion completionMode;
    private boolean usesLibraryThread;

    @Setup(Level.Trial)
    public void setUpTrial() {
        completionMode = Ids.get(Completion.class, completion);
        // Nothing waits for these delays. They are the estimates that longest first has to sort.
        Delays delays = Delays.draw(Distribution.LOGNORMAL.getLatency(), operations, Delays.SEED);
        inputs = delays.getInputs();
        Settings settings = new Settings(limit, timer, HEDGE_AGE, delays);
        Optional<ApiVariant> variant = Ids.find(ApiVariant.class, contender);
        if (contender.equals(BASELINE)) {
            runner = new Baseline(completionMode, limit, timer);
        } else if (contender.equals(LOWER_BOUND)) {
            runner = new LowerBoundRunner(limit);
        } else if (variant.isPresent()) {
            usesLibraryThread = variant.get().usesLibraryThread();
            runner = variant.get().open(settings);
        } else {
            Contender subject = Contender.find(contender).orElseThrow();
            keepsResults = subject.keepsResults();
            runner = subject.open(settings);
        }
    }

    @Benchmark
    public List<Integer> job() throws Exception {
        CompletableFuture<List<Integer>> job = switch (completionMode) {
            case COMPLETE -> runner.run(inputs, CompletableFuture::completedFuture);
            case TIMER -> runner.run(inputs, new FakeOperation(timer, input -> 0));
            case LATER -> usesLibraryThread ? completeLaterAcrossThreads() : completeLater();
        };
        results = job.get();
        return results;
    }

    private CompletableFuture<List<Integer>> completeLater() throws Exception {
        Backlog backlog = new Backlog();
        CompletableFuture<List<Integer>> job = runner.run(inputs, backlog);
        backlog.completeAll();
        return job;
    }

    private CompletableFuture<List<Integer>> completeLaterAcrossThreads() throws Exception {
        SharedBacklog backlog = new SharedBacklog();
        CompletableFuture<List<Integer>> job = runner.run(inputs, backlog);
        backlog.completeUntilDone(job);
        return job;
    }

    private static Optional<String> findSkipReason(BenchmarkCase row) {
        Completion completion = Ids.get(Completion.class, row.getParam("completion"));
        if (row.getContenderId().equals(LOWER_BOUND) && completion != Completion.LATER) {
            return Optional.of("it is neither thread-safe nor stack-safe");
        }
        return row.findContender()
                .flatMap(contender -> completion.findSkipReason(contender, row.getIntParam("operations")));
    }

    public static BenchmarkDescriptor describe() {
        Sweep later = over("completion", "later");
        List<String> asynchronousPeerIds = Contender.listPeers().stream()
                .filter(peer -> peer.has(Trait.NON_BLOCKING))
                .map(Contender::getId)
                .filter(id -> !IDS_ONLY_BY_NAME.contains(id))
                .toList();
        List<String> variantIds = Ids.listAll(ApiVariant.class).stream()
                .filter(id -> !IDS_ONLY_BY_NAME.contains(id))
                .toList();
        List<String> peerIds =
                Contender.listPeers().stream().map(Contender::getId).toList();
        List<String> validIds = Stream.of(
                        List.of(BASELINE, LOWER_BOUND), Ids.listAll(Contender.class), Ids.listAll(ApiVariant.class))
                .flatMap(List::stream)
                .toList();
        return new BenchmarkDescriptor(OverheadBenchmark.class, "Cost per operation")
                .withDescription("These calls have no delay, so each row is the wall time and the allocation per call,"
                        + " the harness included. That matters only if your calls take microseconds. The lower bound is"
                        + " a pool without thread safety or failure handling, and the baseline is the harness alone. A"
                        + " row such as forEach or timeout is inflight's pool with that method or option.")
                .withSectionIndex(2)
                .withContenderRegistry()
                .withScorePerOperation()
                .withSetupSeconds(0.2)
                .withReference(Contender.POOL.getId())
                .withValues("completion", Ids.listAll(Completion.class))
                .withValues("contender", List.of(BASELINE, "pool"), peerIds)
                .withValidator("contender", ParameterValidator.oneOf(validIds))
                .withParameterFormat("completion", id -> Ids.getLabel(Completion.class, id))
                .withLabels(id -> id.equals(LOWER_BOUND) ? "lower bound" : Ids.getLabel(ApiVariant.class, id))
                .withSkipRule("completion", OverheadBenchmark::findSkipReason)
                .withRows(
                        Preset.SMOKE,
                        later.and("contender", asynchronousPeerIds),
                        later.and("contender", LOWER_BOUND, "call"),
                        over("contender", "pool", BASELINE))
                .withRows(Preset.DEFAULT, later.and("contender", LOWER_BOUND, "workerLoop", "pool"))
                // A peer that blocks measures how fast the machine wakes a thread, which varies severalfold.
                .withRows(
                        Preset.FULL,
                        later.and("contender", LOWER_BOUND, "poolHedged"),
                        over("contender", "pool"),
                        later.and("contender", asynchronousPeerIds),
                        later.and("contender", variantIds),
                        over("completion", "complete").and("contender", "workerLoop"),
                        later.and("limit", 1000).and("operations", 30_000).and("contender", "pool", "reactorFlatMap"));
    }
}
