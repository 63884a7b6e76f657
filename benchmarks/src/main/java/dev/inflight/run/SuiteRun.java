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
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.format.OutputFormatFactory;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.ProfilerConfig;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs JMH once per fork and saves after each, so that a failure costs one row and a crash one fork. */
public final class SuiteRun {
    /** Counts as work that finished on time, so that one slow fork at the start does not scale the time remaining. */
    private static final double PRIOR_SECONDS = 5;

    private final Selection selection;
    private final Options options;
    private final Shard shard;
    private final Destination destination;
    private final double budgetSeconds;
    private final ForkSchedule schedule;
    private final ResultFile file;
    private final PrintWriter err;
    private final Measurements measurements;
    private final Progress progress;
    private final CpuCalibration calibration = new CpuCalibration();
    private final Map<String, String> environment = new LinkedHashMap<>();
    private final Map<String, String> failed = new LinkedHashMap<>();
    private long startNanos;

    /** With a finite {@code budgetSeconds}, it adds forks to {@code schedule} until that time, and starts none later. */
    public SuiteRun(Selection selection, Shard shard, ForkSchedule schedule, double budgetSeconds, PrintWriter err) {
        this.selection = selection;
        this.options = selection.arguments().options();
        this.shard = shard;
        this.schedule = schedule;
        this.budgetSeconds = budgetSeconds;
        this.err = err;
        destination = Destination.of(options);
        measurements = new Measurements(schedule.rows());
        progress =
                new Progress(schedule.getForkCount(), err, options.verbosity().hasValue());
        file = new ResultFile(destination.json());
    }

    /** The report is written while the run still holds its files. */
    public JmhResults run(Function<JmhResults, String> report) throws IOException, InterruptedException {
        checkOptions();
        environment.putAll(Environment.describeMachine(selection.arguments(), null));
        environment.putAll(BuildInfo.readProperties());
        environment.put("preset", selection.preset().name().toLowerCase(Locale.ROOT));
        // Before waiting for the machine, or this run would queue up to replace another's result the moment it exists.
        file.begin(createRecord(false));
        ResultFile.setAside(destination.getReportPath());
        ResultFile.setAside(destination.requested());
        try (MachineLock machineLock = new MachineLock(ResultFile.getPartialPath(destination.json()), err);
                OutputStream log = openLog()) {
            startNanos = System.nanoTime();
            runScheduledForks(machineLock, log);
            runAddedForks(machineLock, log);
            progress.overwriteLine("");
            return finishRun(report);
        }
    }

    private JmhResults finishRun(Function<JmhResults, String> report) throws IOException {
        file.remove(key -> true);
        storeResults(getRunResults());
        JmhResults results =
                new JmhResults(destination.json().toString(), false, file.getRows(), List.of(createRecord(true)));
        try {
            if (destination.format() != ResultFormatType.JSON) {
                writeResults(getRunResults(), destination.format(), destination.requested());
            }
            Files.writeString(destination.getReportPath(), report.apply(results));
        } finally {
            file.finish(createRecord(true));
        }
        return results;
    }

    /** JMH's own results, which hold what the JSON does not: the text of profilers. */
    public List<RunResult> getRunResults() {
        return schedule.rows().stream()
                .flatMap(row -> measurements.findResult(row).stream())
                .toList();
    }

    private void runScheduledForks(MachineLock machineLock, OutputStream log) throws IOException, InterruptedException {
        for (ScheduledFork fork : schedule.getForks()) {
            String name = fork.estimate().row().toString();
            double doneSeconds = fork.startFraction() * schedule.getTotalSeconds();
            double slowdown = (PRIOR_SECONDS + getElapsedSeconds()) / (PRIOR_SECONDS + doneSeconds);
            if (isAborted()) {
                failed.putIfAbsent(name, "not finished, " + RunRecord.BY_FAIL_ON_ERROR);
            } else if (getElapsedSeconds() >= budgetSeconds && fork.forkIndex() == 0) {
                failed.put(name, "not started within --budget");
            } else if (getElapsedSeconds() < budgetSeconds && !failed.containsKey(name)) {
                progress.startFork(
                        fork,
                        (Double.isFinite(budgetSeconds)
                                ? budgetSeconds - getElapsedSeconds()
                                : slowdown * (schedule.getTotalSeconds() - doneSeconds)));
                runFork(fork, machineLock, log);
                file.save(createRecord(false));
            }
        }
    }

    /** Every row has its scheduled forks by now, so an interrupted run leaves a complete result. */
    private void runAddedForks(MachineLock machineLock, OutputStream log) throws IOException, InterruptedException {
        while (Double.isFinite(budgetSeconds) && !isAborted()) {
            double remainingSeconds = budgetSeconds - getElapsedSeconds();
            DurationEstimate row = measurements.findNextRow(remainingSeconds).orElse(null);
            if (row == null) {
                return;
            }
            ScheduledFork fork =
                    new ScheduledFork(row, measurements.getForks(row).size(), 1);
            progress.startFork(fork, remainingSeconds);
            runFork(fork, machineLock, log);
            file.save(createRecord(true));
        }
    }

    private void runFork(ScheduledFork fork, MachineLock machineLock, OutputStream log)
            throws IOException, InterruptedException {
        DurationEstimate row = fork.estimate();
        double startSeconds = getElapsedSeconds();
        double nanosBefore = calibration.measureNanos();
        try {
            RunResult result = runJmh(fork, log);
            double calibrationNanos = (nanosBefore + calibration.measureNanos()) / 2;
            measurements.addFork(
                    row,
                    new Measurements.Fork(
                            result,
                            result.getPrimaryResult().getScore(),
                            calibrationNanos,
                            getElapsedSeconds() - startSeconds));
            storeResults(measurements.findResult(row).stream().toList());
        } catch (RunnerException e) {
            machineLock.blockIfShuttingDown();
            failRow(row, getRootMessage(e));
        }
        machineLock.blockIfShuttingDown();
    }

    private boolean isAborted() {
        return !failed.isEmpty() && options.shouldFailOnError().orElse(false);
    }

    private double getElapsedSeconds() {
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /** Also removes the forks that passed: a contender that is sometimes wrong has no result. */
    private void failRow(DurationEstimate estimate, String reason) {
        BenchmarkCase row = estimate.row();
        measurements.removeRow(estimate);
        file.remove(
                key -> key.benchmark().equals(row.benchmark()) && key.params().equals(row.params()));
        failed.put(row.toString(), reason);
        progress.overwriteLine("");
        err.println(Text.toSingleLine("FAILED " + row + ": " + reason));
    }

    private RunResult runJmh(ScheduledFork fork, OutputStream log) throws RunnerException {
        // JMH closes its log at the end of each run.
        PrintStream shielded = new PrintStream(CloseShieldOutputStream.wrap(log), true, StandardCharsets.UTF_8);
        OutputFormat format = OutputFormatFactory.createFormatInstance(
                shielded, options.verbosity().orElse(VerboseMode.NORMAL));
        return new Runner(ForkOptions.of(selection, fork), format)
                .run().stream()
                        .filter(result -> !result.getBenchmarkResults().isEmpty())
                        .findFirst()
                        .orElseThrow(() -> new RunnerException("a fork ended without a result"));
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
        double[] calibrations = schedule.rows().stream()
                .flatMap(row -> measurements.selectForks(row).stream())
                .mapToDouble(Measurements.Fork::calibrationNanos)
                .toArray();
        environment.putAll(CpuCalibration.createFacts(calibrations));
        if (Double.isFinite(budgetSeconds)) {
            int forkCount = schedule.rows().stream()
                    .mapToInt(row -> measurements.getForks(row).size())
                    .sum();
            environment.put("forks-kept", calibrations.length + " of " + forkCount);
        }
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
