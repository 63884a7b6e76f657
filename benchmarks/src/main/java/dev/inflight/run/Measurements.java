package dev.inflight.run;

import dev.inflight.suite.BenchmarkCase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.WorkloadParams;

/** The forks so far. JMH itself joins them, so that scores, errors and percentiles are those of a plain JMH run. */
final class Measurements {
    /** A row has one result for each mode. */
    private final Map<BenchmarkCase, Map<String, RunResult>> rows = new LinkedHashMap<>();

    /** The results keep the schedule's order of rows, whichever runs first. */
    Measurements(ForkSchedule schedule) {
        schedule.rows().forEach(estimate -> rows.put(estimate.row(), new LinkedHashMap<>()));
    }

    /** Returns the row's results over all its forks. */
    Collection<RunResult> addFork(BenchmarkCase row, Collection<RunResult> fork) {
        Map<String, RunResult> modes = rows.computeIfAbsent(row, _ -> new LinkedHashMap<>());
        fork.forEach(result -> modes.merge(result.getParams().id(), result, Measurements::joinForks));
        return modes.values();
    }

    void removeRow(BenchmarkCase row) {
        rows.remove(row);
    }

    List<RunResult> getResults() {
        List<RunResult> results = new ArrayList<>();
        rows.values().forEach(modes -> results.addAll(modes.values()));
        return results;
    }

    private static RunResult joinForks(RunResult earlier, RunResult later) {
        return new RunResult(
                withForks(
                        earlier.getParams(),
                        earlier.getParams().getForks() + later.getParams().getForks()),
                Stream.concat(earlier.getBenchmarkResults().stream(), later.getBenchmarkResults().stream())
                        .toList());
    }

    private static BenchmarkParams withForks(BenchmarkParams params, int forks) {
        WorkloadParams values = new WorkloadParams();
        params.getParamsKeys().forEach(name -> values.put(name, params.getParam(name), 0));
        return new BenchmarkParams(
                params.getBenchmark(),
                params.generatedBenchmark(),
                params.shouldSynchIterations(),
                params.getThreads(),
                params.getThreadGroups(),
                params.getThreadGroupLabels(),
                forks,
                params.getWarmupForks(),
                params.getWarmup(),
                params.getMeasurement(),
                params.getMode(),
                values,
                params.getTimeUnit(),
                params.getOpsPerInvocation(),
                params.getJvm(),
                params.getJvmArgs(),
                params.getJdkVersion(),
                params.getVmName(),
                params.getVmVersion(),
                params.getJmhVersion(),
                params.getTimeout());
    }
}
