package dev.inflight.ab;

import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import dev.inflight.result.RunRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntToDoubleFunction;

/** Benchmarks of one row each, whose cost is a function of the fork's number. A fork that costs NaN fails. */
final class ScriptedVariant implements Variant {
    private final Map<String, IntToDoubleFunction> script;
    private final Map<Key, List<Double>> forks = new LinkedHashMap<>();
    private final Map<String, String> failed = new HashMap<>();

    ScriptedVariant(Map<String, IntToDoubleFunction> script) {
        this.script = new TreeMap<>(script);
    }

    @Override
    public List<String> getBenchmarks() {
        return List.copyOf(script.keySet());
    }

    @Override
    public List<Key> discoverRows(String benchmark, Duration timeout) {
        return runFork(createKey(benchmark), timeout) ? List.of(createKey(benchmark)) : List.of();
    }

    @Override
    public boolean runFork(Key row, Duration timeout) {
        double cost = script.get(row.benchmark()).applyAsDouble(getForkCount(row.benchmark()));
        if (Double.isNaN(cost)) {
            failed.merge(row.benchmark(), "threw", (first, again) -> "was run again");
            return false;
        }
        return forks.computeIfAbsent(row, first -> new ArrayList<>()).add(cost);
    }

    @Override
    public JmhResults getResults() {
        List<Row> rows = new ArrayList<>();
        forks.forEach((key, costs) -> rows.add(new Row(
                key,
                new Metric(
                        costs.stream().mapToDouble(cost -> cost).average().orElseThrow(), "ns/op", List.copyOf(costs)),
                Map.of(),
                Map.of(),
                null)));
        return new JmhResults(
                "script",
                false,
                rows,
                List.of(new RunRecord(true, 1, 1, SequentialAbTest.MAX_ANALYSIS_COUNT, Map.of(), failed, Map.of())));
    }

    int getForkCount(String benchmark) {
        return forks.getOrDefault(createKey(benchmark), List.of()).size();
    }

    int getForkCount() {
        return forks.values().stream().mapToInt(List::size).sum();
    }

    private static Key createKey(String benchmark) {
        return new Key(benchmark, "avgt", 1, new TreeMap<>());
    }
}
