package dev.inflight.run;

import dev.inflight.contender.Contender;
import dev.inflight.run.ForkSchedule.ScheduledFork;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.SecondaryMetric;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.ProfilerConfig;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.util.Optional;

/**
 * The user's options, narrowed to one fork of one row. A subclass, because {@code OptionsBuilder} can only add to its parent's
 * patterns and cannot take its result file away.
 */
final class ForkOptions extends CommandLineOptions {
    private static final long serialVersionUID = 1;

    private final String benchmark;
    private final TreeMap<String, String> params;
    private final Options timing;
    private final int forkCount;
    private final boolean isFirstFork;
    private final Optional<Integer> operationsPerInvocation;
    private final boolean measuresAllocation;
    private final ArrayList<String> jvmOptions;

    private ForkOptions(Selection selection, ScheduledFork fork) throws CommandLineOptionException {
        super(selection.arguments().words().toArray(String[]::new));
        BenchmarkCase row = fork.estimate().row();
        this.benchmark = row.benchmark();
        this.params = new TreeMap<>(row.params());
        this.timing = selection.getTimingOverrides();
        this.forkCount = Math.min(1, fork.estimate().forkCount());
        this.isFirstFork = fork.forkIndex() == 0;
        this.jvmOptions = new ArrayList<>(
                row.findContender().map(Contender::getJvmOptions).orElse(List.of()));
        this.measuresAllocation = row.descriptor().isPerOperation();
        this.operationsPerInvocation = measuresAllocation && params.containsKey("operations")
                ? Optional.of(row.getIntParam("operations"))
                : Optional.none();
    }

    static ForkOptions of(Selection selection, ScheduledFork fork) {
        try {
            return new ForkOptions(selection, fork);
        } catch (CommandLineOptionException e) {
            throw new IllegalStateException("JMH rejected arguments that it had already parsed", e);
        }
    }

    @Override
    public List<String> getIncludes() {
        return List.of("^" + Pattern.quote(benchmark) + "$");
    }

    @Override
    public Optional<Collection<String>> getParameter(String name) {
        return params.containsKey(name) ? Optional.of(List.of(params.get(name))) : Optional.none();
    }

    @Override
    public Optional<String> getResult() {
        return Optional.none();
    }

    @Override
    public Optional<ResultFormatType> getResultFormat() {
        return Optional.none();
    }

    /** Otherwise JMH reports the iterations before a failure as a result. */
    @Override
    public Optional<Boolean> shouldFailOnError() {
        return Optional.of(true);
    }

    @Override
    public Optional<Integer> getForkCount() {
        return Optional.of(forkCount);
    }

    @Override
    public Optional<Integer> getWarmupForkCount() {
        return isFirstFork ? super.getWarmupForkCount() : Optional.of(0);
    }

    @Override
    public Optional<Integer> getWarmupIterations() {
        return timing.getWarmupIterations();
    }

    @Override
    public Optional<TimeValue> getWarmupTime() {
        return timing.getWarmupTime();
    }

    @Override
    public Optional<Integer> getMeasurementIterations() {
        return timing.getMeasurementIterations();
    }

    @Override
    public Optional<TimeValue> getMeasurementTime() {
        return timing.getMeasurementTime();
    }

    @Override
    public Optional<Integer> getOperationsPerInvocation() {
        return operationsPerInvocation;
    }

    @Override
    public List<ProfilerConfig> getProfilers() {
        List<ProfilerConfig> profilers = new ArrayList<>(super.getProfilers());
        List<String> requested =
                profilers.stream().map(ProfilerConfig::getKlass).toList();
        if (!requested.contains(SecondaryMetric.Profiler.class.getName())) {
            profilers.add(new ProfilerConfig(SecondaryMetric.Profiler.class.getName()));
        }
        if (measuresAllocation && !requested.contains("gc") && !requested.contains(GCProfiler.class.getName())) {
            profilers.add(new ProfilerConfig(GCProfiler.class.getName()));
        }
        return profilers;
    }

    @Override
    public Optional<Collection<String>> getJvmArgsPrepend() {
        List<String> arguments = new ArrayList<>(super.getJvmArgsPrepend().orElse(List.of()));
        arguments.addAll(0, jvmOptions);
        arguments.addFirst("--sun-misc-unsafe-memory-access=allow");
        return Optional.of(arguments);
    }
}
