package dev.inflight.run;

import dev.inflight.contender.Contender;
import dev.inflight.jmh.JmhArguments;
import dev.inflight.run.ForkSchedule.ScheduledFork;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.SecondaryMetric;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.ProfilerConfig;

/** Narrows the run's options to one fork of one row. */
final class ForkOptions {
    private ForkOptions() {}

    static Options of(Selection selection, ScheduledFork fork) {
        BenchmarkCase row = fork.estimate().row();
        // A builder cannot remove its parent's patterns or result file, so they are removed from the arguments.
        Options parent = JmhArguments.parse(selection
                        .arguments()
                        .selectBenchmark(row.benchmark())
                        .removeOptions(Set.of("-rf", "--rf", "-rff", "--rff")))
                .options();
        List<String> jvmArguments = new ArrayList<>(List.of("--sun-misc-unsafe-memory-access=allow"));
        jvmArguments.addAll(row.findContender().map(Contender::getJvmOptions).orElse(List.of()));
        jvmArguments.addAll(parent.getJvmArgsPrepend().orElse(List.of()));
        ChainedOptionsBuilder builder = new OptionsBuilder()
                .parent(parent)
                .forks(Math.min(1, fork.estimate().forkCount()))
                // Otherwise JMH reports the iterations before a failure as a result.
                .shouldFailOnError(true)
                .jvmArgsPrepend(jvmArguments.toArray(String[]::new));
        row.params().forEach(builder::param);
        if (fork.forkIndex() > 0) {
            builder.warmupForks(0);
        }
        if (row.descriptor().isPerOperation() && row.params().containsKey("operations")) {
            builder.operationsPerInvocation(row.getIntParam("operations"));
        }
        List<String> profilers =
                parent.getProfilers().stream().map(ProfilerConfig::getKlass).toList();
        if (!profilers.contains(SecondaryMetric.Profiler.class.getName())) {
            builder.addProfiler(SecondaryMetric.Profiler.class.getName());
        }
        if (row.descriptor().isPerOperation()
                && !profilers.contains("gc")
                && !profilers.contains(GCProfiler.class.getName())) {
            builder.addProfiler(GCProfiler.class);
        }
        return builder.build();
    }
}
