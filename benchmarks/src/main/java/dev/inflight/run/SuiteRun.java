package dev.inflight.run;

import dev.inflight.jmh.CpuCalibration;
import dev.inflight.jmh.Environment;
import dev.inflight.jmh.MachineLock;
import dev.inflight.page.Text;
import dev.inflight.result.JmhResults;
import dev.inflight.result.ResultFile;
import dev.inflight.result.RunRecord;
import dev.inflight.run.ForkSchedule.ScheduledFork;
import dev.inflight.suite.BenchmarkCase;
import java.io.Console;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.profile.ProfilerFactory;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.results.format.ResultFormatFactory;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.ProfilerConfig;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs JMH once per fork and saves after each, so that a failure costs one row and a crash one fork. */
public final class SuiteRun {
    private final Selection selection;
    private final Options options;
    private final Shard shard;
    private final Destination destination;
    private final Runtime.Version jdk;
    private final ForkSchedule schedule;
    private final ResultFile file;
    private final PrintWriter err;
    private final Measurements measurements;
    private final Map<String, String> environment = new LinkedHashMap<>();
    private final Map<String, String> failed = new LinkedHashMap<>();

    public SuiteRun(Selection selection, Shard shard, Destination destination, PrintWriter err) {
        this.selection = selection;
        this.options = selection.arguments().options();
        this.shard = shard;
        this.destination = destination;
        this.jdk = Environment.getJdkVersion(selection.arguments());
        this.schedule = ForkSchedule.of(selection, shard);
        this.measurements = new Measurements(schedule);
        this.file = new ResultFile(destination.json());
        this.err = err;
    }

    /** The report is written while the run still holds its files. */
    public JmhResults run(Function<JmhResults, String> report) throws IOException, InterruptedException {
        checkOptions();
        environment.putAll(Environment.describeMachine(jdk));
        environment.putAll(BuildInfo.readProperties());
        environment.put("preset", selection.preset().name().toLowerCase(Locale.ROOT));
        // Before waiting for the machine, or this run would queue up to replace another's result the moment it exists.
        file.begin(createRecord(false));
        ResultFile.setAside(destination.getReportPath());
        ResultFile.setAside(destination.requested());
        try (MachineLock machineLock = new MachineLock(ResultFile.getPartialPath(destination.json()), err);
                OutputStream log = openLog()) {
            runForks(machineLock, log);
            return finishRun(report);
        }
    }

    private JmhResults finishRun(Function<JmhResults, String> report) throws IOException {
        file.remove(key -> true);
        storeResults(measurements.getResults());
        JmhResults results =
                new JmhResults(destination.json().toString(), false, file.getRows(), List.of(createRecord(true)));
        try {
            if (destination.format() != ResultFormatType.JSON) {
                writeResults(measurements.getResults(), destination.format(), destination.requested());
            }
            Files.writeString(destination.getReportPath(), report.apply(results));
        } finally {
            file.finish(createRecord(true));
        }
        return results;
    }

    /** JMH's own results, which hold what the JSON does not: the text of profilers. */
    public List<RunResult> getRunResults() {
        return measurements.getResults();
    }

    private void runForks(MachineLock machineLock, OutputStream log) throws IOException, InterruptedException {
        Progress progress = new Progress(schedule, err, selectProgressStyle());
        CpuCalibration calibration = new CpuCalibration();
        for (ScheduledFork fork : schedule.getForks()) {
            BenchmarkCase row = fork.estimate().row();
            if (failed.containsKey(row.toString())) {
                progress.skipFork(fork);
            } else if (!failed.isEmpty() && options.shouldFailOnError().orElse(false)) {
                failed.put(row.toString(), "not finished, " + RunRecord.BY_FAIL_ON_ERROR);
            } else {
                progress.startFork(fork);
                try {
                    storeResults(measurements.addFork(row, runJmh(fork, log)));
                } catch (RunnerException e) {
                    machineLock.blockIfShuttingDown();
                    progress.clearLine();
                    failRow(row, getRootMessage(e));
                }
                machineLock.blockIfShuttingDown();
                calibration.read();
                environment.putAll(calibration.getFacts());
                file.save(createRecord(false));
            }
        }
        progress.clearLine();
    }

    /** JMH's log, if it is shown, shares the terminal, so progress lines must not overwrite each other. */
    @SuppressWarnings("SystemConsoleNull") // Java 25 returns null again if the output is redirected.
    private Progress.Style selectProgressStyle() {
        if (options.verbosity().hasValue()) {
            return Progress.Style.LINE_PER_FORK;
        }
        Console console = System.console();
        return console != null && console.isTerminal() ? Progress.Style.OVERWRITE : Progress.Style.FEW_LINES;
    }

    /** Also removes the forks that passed: a contender that is sometimes wrong has no result. */
    private void failRow(BenchmarkCase row, String reason) {
        measurements.removeRow(row);
        file.remove(
                key -> key.benchmark().equals(row.benchmark()) && key.params().equals(row.params()));
        failed.put(row.toString(), reason);
        err.println(Text.toSingleLine("FAILED " + row + ": " + reason));
    }

    private Collection<RunResult> runJmh(ScheduledFork fork, OutputStream log) throws RunnerException {
        // JMH closes its log at the end of each run.
        PrintStream shielded = new PrintStream(CloseShieldOutputStream.wrap(log), true, StandardCharsets.UTF_8);
        Collection<RunResult> results = new Runner(
                        ForkOptions.of(selection, fork),
                        OutputFormatFactory.createFormatInstance(
                                shielded, options.verbosity().orElse(VerboseMode.NORMAL)))
                .run();
        if (results.isEmpty()
                || results.stream()
                        .anyMatch(result -> result.getBenchmarkResults().isEmpty())) {
            throw new RunnerException("a fork ended without a result");
        }
        return results;
    }

    private void storeResults(Collection<RunResult> results) throws IOException {
        Path temporaryFile = Files.createTempFile("inflight", ".json");
        try {
            writeResults(results, ResultFormatType.JSON, temporaryFile);
            file.replace(temporaryFile);
        } finally {
            Files.delete(temporaryFile);
        }
    }

    private void checkOptions() {
        if (options.getMeasurementBatchSize().orElse(1) != 1
                || options.getOperationsPerInvocation().hasValue()) {
            throw new IllegalArgumentException("-bs and -opi would rescale times and bytes, which are per job or per"
                    + " operation here; for more work per invocation, use -p operations=N");
        }
        ResultFile.checkWritable(destination.requested());
        ResultFile.checkWritable(destination.json());
        ResultFile.checkWritable(destination.getReportPath());
        if (options.getOutput().hasValue()) {
            ResultFile.checkWritable(Path.of(options.getOutput().get()));
        }
        for (ProfilerConfig profiler : options.getProfilers()) {
            try {
                ProfilerFactory.getProfilerOrException(profiler);
            } catch (ProfilerException e) {
                throw new IllegalArgumentException(
                        "the profiler '" + profiler.getKlass() + "' cannot run (" + getRootMessage(e)
                                + "); -lprof lists them",
                        e);
            }
        }
    }

    @SuppressWarnings("SystemOut") // Where JMH users expect its log.
    private OutputStream openLog() throws IOException {
        if (options.getOutput().hasValue()) {
            return new FileOutputStream(options.getOutput().get());
        }
        return options.verbosity().hasValue()
                ? CloseShieldOutputStream.wrap(System.out)
                : OutputStream.nullOutputStream();
    }

    private RunRecord createRecord(boolean complete) {
        return new RunRecord(complete, shard.index(), shard.count(), 1, environment, failed, schedule.skipped());
    }

    private static void writeResults(Collection<RunResult> results, ResultFormatType format, Path target)
            throws IOException {
        try (PrintStream out = new PrintStream(target.toFile(), StandardCharsets.UTF_8)) {
            ResultFormatFactory.getInstance(format, out).writeOut(results);
        }
    }

    /** JMH wraps what the benchmark threw in causes and suppressed exceptions. */
    private static String getRootMessage(Throwable error) {
        Throwable nested = error.getSuppressed().length > 0 ? error.getSuppressed()[0] : error.getCause();
        if (nested != null) {
            return getRootMessage(nested);
        }
        if (error instanceof InterruptedException) {
            return "the job hung";
        }
        return error.getMessage() == null ? error.toString() : error.getMessage();
    }
}
