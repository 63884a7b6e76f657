package dev.inflight.ab;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Gate;
import dev.inflight.jmh.Environment;
import dev.inflight.jmh.JmhArguments;
import dev.inflight.jmh.MachineLock;
import dev.inflight.page.Text;
import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.ResultFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.runner.options.CommandLineOptions;

/**
 * Validates the arguments of {@code ab}, locks the machine and the output directory, and runs the
 * {@link SequentialAbTest}.
 *
 * @param base null if BASE has no benchmarks
 * @param java the executable that runs both jars
 * @param jarOptions arguments for the jars that are not JMH's
 */
public record AbRun(
        @Nullable Path base,
        Path next,
        String java,
        JmhArguments arguments,
        List<String> jarOptions,
        Duration budget,
        Path outputDirectory) {
    private static final int DEFAULT_INITIAL_FORK_COUNT = 3;
    /** Set for each fork by {@link JmhJar}, and so not forwarded. */
    private static final Set<String> PER_FORK_OPTIONS = Set.of("-f", "-foe", "-v", "-o");

    public Comparison run(Gate gate, PrintWriter err) throws IOException, InterruptedException {
        JmhArguments forwarded = getForwardedArguments();
        JmhJar baseJar = base == null ? null : new JmhJar(java, base, jarOptions);
        JmhJar nextJar = new JmhJar(java, next, jarOptions);
        Map<String, String> environment = Environment.describeMachine(forwarded, java);
        Path baseJson = outputDirectory.resolve("base.json");
        Path nextJson = outputDirectory.resolve("new.json");
        ResultFile.checkWritable(baseJson);
        ResultFile.checkWritable(nextJson);
        List<String> baseBenchmarks = baseJar == null ? List.of() : baseJar.listBenchmarks(forwarded.words());
        List<String> nextBenchmarks = nextJar.listBenchmarks(forwarded.words());
        boolean allAdded = baseBenchmarks.isEmpty() && !nextBenchmarks.isEmpty();
        if (!allAdded && Collections.disjoint(baseBenchmarks, nextBenchmarks)) {
            throw new IllegalArgumentException("nothing matches: the two jars have no such benchmark in common");
        }
        // Before the machine lock, so that a second run into outputDirectory is rejected and not queued.
        ResultFile baseFile = JarVariant.beginResultFile(baseJson, environment);
        ResultFile nextFile = JarVariant.beginResultFile(nextJson, environment);
        try (Writer log = openLog();
                MachineLock machineLock = new MachineLock(outputDirectory, err)) {
            JarVariant.Context context = new JarVariant.Context(forwarded, environment, machineLock, log);
            JarVariant baseVariant = new JarVariant(baseJar, baseBenchmarks, baseFile, context);
            JarVariant nextVariant = new JarVariant(nextJar, nextBenchmarks, nextFile, context);
            long startNanos = System.nanoTime();
            SequentialAbTest test = new SequentialAbTest(
                    baseVariant,
                    nextVariant,
                    gate,
                    () -> budget.minusNanos(System.nanoTime() - startNanos),
                    new Random(),
                    message -> err.println(Text.toSingleLine(HomeDirectoryRedactor.redact(message))));
            Comparison comparison =
                    test.run(Math.max(2, arguments.options().getForkCount().orElse(DEFAULT_INITIAL_FORK_COUNT)));
            baseVariant.finishResultFile();
            nextVariant.finishResultFile();
            return baseJar != null && baseJar.hasSameContents(nextJar)
                    ? comparison.withWarning(
                            "the two jars have identical contents; check that each side was rebuilt", List.of())
                    : comparison;
        }
    }

    private JmhArguments getForwardedArguments() {
        JmhArguments forwarded = JmhArguments.parse(arguments.removeOptions(PER_FORK_OPTIONS));
        CommandLineOptions options = forwarded.options();
        if (options.getResult().hasValue() || options.getResultFormat().hasValue()) {
            throw new IllegalArgumentException(
                    "ab writes JSON for each side; use --out DIRECTORY instead of -rf and -rff");
        }
        if (options.shouldList()
                || options.shouldListWithParams()
                || options.shouldListProfilers()
                || options.shouldListResultFormats()) {
            throw new IllegalArgumentException("ab lists nothing; give that option to one of the jars");
        }
        if (options.getForkCount().hasValue()
                || options.shouldFailOnError().hasValue()
                || options.verbosity().hasValue()
                || options.getOutput().hasValue()) {
            throw new IllegalArgumentException("ab takes -f, -foe, -v and -o only in that spelling, as in -f 3");
        }
        return forwarded;
    }

    /** Opens the file of {@code -o}, which gets the logs of all forks. */
    private Writer openLog() throws IOException {
        if (!arguments.options().getOutput().hasValue()) {
            return Writer.nullWriter();
        }
        Path file = Path.of(arguments.options().getOutput().get());
        ResultFile.checkWritable(file);
        return Files.newBufferedWriter(file);
    }
}
