package dev.inflight.ab;

import static dev.inflight.result.HomeDirectoryRedactor.redact;

import dev.inflight.jmh.JmhArguments;
import dev.inflight.jmh.MachineLock;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.ResultFile;
import dev.inflight.result.RunRecord;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** A variant whose forks run from a jar. The result file is saved after each fork. */
final class JarVariant implements Variant {
    private static final Set<String> PER_ROW_OPTIONS = Set.of("-p", "-bm", "-t");

    /** What both variants share. */
    record Context(JmhArguments arguments, Map<String, String> environment, MachineLock machineLock, Writer log) {}

    private record Invocation(List<Key> rows, JmhLog log) {}

    private final @Nullable JmhJar jar;
    private final List<String> benchmarks;
    private final ResultFile file;
    private final Context context;
    private final Map<String, String> failures = new LinkedHashMap<>();
    private final Map<String, Set<String>> selectableParametersByBenchmark = new HashMap<>();

    /** A null {@code jar} has no {@code benchmarks}. */
    JarVariant(@Nullable JmhJar jar, List<String> benchmarks, ResultFile file, Context context) {
        this.jar = jar;
        this.benchmarks = benchmarks;
        this.file = file;
        this.context = context;
    }

    static ResultFile beginResultFile(Path json, Map<String, String> environment) throws IOException {
        ResultFile file = new ResultFile(json);
        file.begin(createRecord(false, environment, Map.of()));
        return file;
    }

    @Override
    public List<String> getBenchmarks() {
        return benchmarks;
    }

    @Override
    public List<Key> discoverRows(String benchmark, Duration timeout) throws IOException, InterruptedException {
        Invocation invocation = invokeJmh(
                benchmark, context.arguments().selectBenchmark(benchmark).words(), _ -> true, timeout);
        selectableParametersByBenchmark.put(benchmark, invocation.log().findSelectableParameters(invocation.rows()));
        return invocation.rows();
    }

    /** A parameter that cannot be selected runs with all its values, and the other rows are discarded. */
    @Override
    public boolean runFork(Key row, Duration timeout) throws IOException, InterruptedException {
        Set<String> selectable = selectableParametersByBenchmark.getOrDefault(row.benchmark(), Set.of());
        List<String> arguments = new ArrayList<>(
                context.arguments().selectBenchmark(row.benchmark()).removeOptions(PER_ROW_OPTIONS));
        arguments.addAll(row.createOptions(selectable::contains));
        for (String name : row.params().keySet()) {
            var values = context.arguments().options().getParameter(name);
            if (!selectable.contains(name) && values.hasValue()) {
                arguments.addAll(List.of("-p", name + "=" + String.join(",", values.get())));
            }
        }
        Invocation invocation = invokeJmh(row.toString(), arguments, row::equals, timeout);
        return !invocation.rows().isEmpty();
    }

    @Override
    public JmhResults getResults() {
        String name = jar == null ? "empty" : redact(jar.toString());
        return new JmhResults(
                name, false, file.getRows(), List.of(createRecord(true, context.environment(), failures)));
    }

    void finishResultFile() throws IOException {
        file.finish(createRecord(true, context.environment(), failures));
    }

    /** Records a failed row by name, and keeps the forks of the other rows. */
    private Invocation invokeJmh(String name, List<String> arguments, Predicate<Key> filter, Duration timeout)
            throws IOException, InterruptedException {
        Path temporaryDirectory = Files.createTempDirectory("inflight");
        try {
            Path json = temporaryDirectory.resolve("fork.json");
            JmhLog log = Objects.requireNonNull(jar).runFork(arguments, json, timeout);
            context.machineLock().blockIfShuttingDown();
            context.log().append(String.join("\n", log.lines())).append('\n').flush();
            Optional<RunRecord> jarRecord = RunRecord.readBeside(json);
            Map<String, String> newFailures = jarRecord.map(RunRecord::failed).orElseGet(log::getFailures);
            newFailures.forEach((row, reason) -> failures.put(redact(row), redact(reason)));
            List<Key> rows = json.toFile().length() > 0 ? file.add(json, filter) : List.of();
            boolean skipped = jarRecord.filter(run -> !run.skipped().isEmpty()).isPresent();
            if (rows.isEmpty() && newFailures.isEmpty() && !skipped) {
                failures.put(name, redact(log.getFailureReason()));
            }
            file.save(createRecord(false, context.environment(), failures));
            return new Invocation(rows, log);
        } finally {
            PathUtils.deleteDirectory(temporaryDirectory);
        }
    }

    private static RunRecord createRecord(
            boolean complete, Map<String, String> environment, Map<String, String> failures) {
        return new RunRecord(complete, 1, 1, SequentialAbTest.MAX_ANALYSIS_COUNT, environment, failures, Map.of());
    }
}
