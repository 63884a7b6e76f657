package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.Job;
import dev.inflight.Strategy;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * How many inputs a second can a checkpoint record, and how many can a rerun skip? Expect both to be far above what a server
 * allows. Each invocation is a whole job, with its checkpoint and its buffered output file in the temporary directory.
 *
 * <pre>java -jar target/benchmarks.jar CheckpointBenchmark -p contender=resume -p operations=10000000</pre>
 */
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(200_000) // The runner sets it to the parameter "operations".
@Fork(value = 6, jvmArgsAppend = "-Xmx256m")
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 2, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public class CheckpointBenchmark extends AverageTimeBenchmark {
    private static final String RECORD = "record";
    private static final String RESUME = "resume";

    @Param(RECORD)
    public String contender;

    @Param("20")
    public int limit;

    @Param("200000")
    public int operations;

    private Path checkpoint;
    private Path output;
    private int callCount;
    private Job.Progress progress;
    private Watchdog watchdog;

    @Setup(Level.Trial)
    public void setUpTrial() throws Exception {
        checkpoint = Files.createTempFile("inflight", ".checkpoint");
        output = Files.createTempFile("inflight", ".output");
        if (contender.equals(RESUME)) {
            job();
        }
    }

    @Setup(Level.Invocation)
    public void setUpJob() throws IOException {
        if (contender.equals(RECORD)) {
            Files.write(checkpoint, new byte[0]);
            Files.write(output, new byte[0]);
        }
        callCount = 0;
        watchdog = Watchdog.start(Duration.ofMillis(operations / 10));
    }

    @Benchmark
    public void job() throws Exception {
        Iterable<Integer> inputs = () -> IntStream.range(0, operations).iterator();
        try (Writer writer = Files.newBufferedWriter(output, StandardOpenOption.APPEND)) {
            var job = Strategy.pool(limit)
                    .withCheckpoint(checkpoint, (Integer input) -> "https://example.com/items/" + input, writer::flush)
                    .forEachOutcome(inputs, this::call, outcome -> writeLine(writer, outcome.value()));
            job.get();
            progress = job.progress();
        }
    }

    private CompletableFuture<Integer> call(Integer input) {
        callCount++;
        return CompletableFuture.completedFuture(input);
    }

    private static void writeLine(Writer writer, Integer result) {
        try {
            writer.write(result + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @TearDown(Level.Invocation)
    public void verifyJob() throws IOException {
        watchdog.close();
        int expectedCallCount = contender.equals(RECORD) ? operations : 0;
        Checks.verifyCondition(callCount == expectedCallCount, callCount + " calls instead of " + expectedCallCount);
        Checks.verifyCondition(progress.succeeded() == operations, "not every input succeeded: " + progress);
        try (Stream<String> lines = Files.lines(output)) {
            Checks.verifyCondition(lines.count() == operations, "the output does not have one line for each input");
        }
    }

    @TearDown(Level.Trial)
    public void deleteFiles() throws IOException {
        Files.delete(checkpoint);
        Files.delete(output);
    }

    public static BenchmarkDescriptor describe() {
        return new BenchmarkDescriptor(CheckpointBenchmark.class, "Checkpoints")
                .withDescription("The calls complete at once, and each id is a URL. A first run writes each result"
                        + " to a buffered file, which the job flushes before it records the ids. A rerun reads the ids"
                        + " and skips every input.")
                .withScorePerOperation()
                .withScoreAsThroughput("inputs/s")
                .withValues("contender", List.of(RECORD, RESUME))
                .withValidator("operations", ParameterValidator.countUpTo(10_000_000))
                .withLabels(id -> switch (id) {
                    case RECORD -> "first run";
                    case RESUME -> "rerun";
                    default -> id;
                })
                .withRecommended(RECORD, RESUME)
                .withJobSeconds(row -> 2e-6 * row.getIntParam("operations"))
                .withRows(Preset.SMOKE, over("operations", 1000))
                .withRows(Preset.FULL, over("contender", RECORD, RESUME));
    }
}
