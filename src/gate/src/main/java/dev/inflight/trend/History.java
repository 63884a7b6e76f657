package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.ForkSample;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A sequence of JMH results, oldest first, as one series for each metric of each row. */
public final class History {
    /** The segmentation takes quadratic time in the number of results. */
    private static final int MAX_RESULT_COUNT = 2000;

    private static final List<String> MACHINE_PROPERTIES = List.of("cpu", "cores", "os");
    private static final List<String> JDK_SETTINGS = List.of("jdkVersion", "vmName");

    /**
     * One result.
     *
     * @param commit the recorded commit, or else the file's name without {@code .json}
     * @param environmentChanges how its machine and JDK differ from the previous results'
     */
    record Run(String commit, String file, List<String> environmentChanges) {}

    private record SeriesId(Key key, MetricSpec metric) {}

    private final List<Run> runs = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Map<SeriesId, Map<Integer, Metric>> metricsByRunIndex = new LinkedHashMap<>();
    private final Map<String, String> currentEnvironment = new HashMap<>();
    private final List<MetricSpec> requestedMetrics;
    /** The latest version of each row, against which the names of {@code requestedMetrics} are checked. */
    private final Map<Key, Row> latestRows = new HashMap<>();

    private List<String> latestProblems = List.of();

    History(List<MetricSpec> requestedMetrics) {
        this.requestedMetrics = requestedMetrics;
    }

    /**
     * Reads the files, and retains only the metrics to analyse.
     *
     * @throws IllegalArgumentException naming the file and the cause
     */
    public static History read(List<Path> paths, List<MetricSpec> requestedMetrics) {
        if (paths.size() < 2 || paths.size() > MAX_RESULT_COUNT) {
            throw new IllegalArgumentException(
                    "trend needs 2 to " + MAX_RESULT_COUNT + " results, oldest first, but got " + paths.size());
        }
        History history = new History(requestedMetrics);
        // One directory per commit, each with a results.json, needs the whole path to tell them apart.
        boolean hasUniqueFileNames =
                paths.stream().map(Path::getFileName).distinct().count() == paths.size();
        for (Path path : paths) {
            JmhResults results = JmhResults.read(path);
            String name = hasUniqueFileNames ? results.name().replaceFirst(".*[/\\\\]", "") : results.name();
            history.addResults(results, name.replaceFirst("\\.json$", ""));
        }
        List<Row> rows = List.copyOf(history.latestRows.values());
        requestedMetrics.forEach(metric -> metric.checkPresent(rows));
        return history;
    }

    void addResults(JmhResults results, String defaultCommit) {
        int runIndex = runs.size();
        runs.add(new Run(results.findCommit().orElse(defaultCommit), results.name(), updateEnvironment(results)));
        latestProblems = new ArrayList<>(results.describeGaps());
        for (Row row : results.rows()) {
            if (row.defect() != null) {
                latestProblems.add(row.key() + " " + row.defect() + ", and is ignored");
                continue;
            }
            latestRows.put(row.key(), row);
            for (MetricSpec spec : MetricSpec.listForRows(List.of(row), requestedMetrics)) {
                spec.findMetric(row)
                        .ifPresent(metric -> metricsByRunIndex
                                .computeIfAbsent(new SeriesId(row.key(), spec), _ -> new TreeMap<>())
                                .put(runIndex, metric));
            }
        }
        latestProblems.forEach(problem -> warnings.add("in " + results.name() + ", " + problem));
    }

    /** Why the latest result is incomplete; empty if it is complete. */
    List<String> getLatestProblems() {
        return latestProblems;
    }

    List<Run> getRuns() {
        return runs;
    }

    List<String> getWarnings() {
        return warnings;
    }

    List<Series> createSeries() {
        return metricsByRunIndex.entrySet().stream()
                .map(entry -> createSeries(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static Series createSeries(SeriesId id, Map<Integer, Metric> metrics) {
        CostScale scale = CostScale.create(id.metric(), List.copyOf(metrics.values()));
        List<Series.Point> points = new ArrayList<>();
        metrics.forEach((runIndex, metric) -> {
            ForkSample sample = ForkSample.ofMeans(metric, scale);
            points.add(new Series.Point(runIndex, sample.mean(), sample.variance() / sample.forkCount()));
        });
        return new Series(id.key(), id.metric(), scale, points);
    }

    /** A property that a result does not record is assumed not to have changed. */
    private List<String> updateEnvironment(JmhResults results) {
        List<String> changes = new ArrayList<>();
        updateProperties(MACHINE_PROPERTIES, results.getEnvironment(), changes);
        int machineChangeCount = changes.size();
        updateProperties(JDK_SETTINGS, results.getSettings(), changes);
        // The run record's JDK has the build number too, and would repeat a change of the version.
        updateProperties(
                List.of("jdk"),
                results.getEnvironment(),
                changes.size() == machineChangeCount ? changes : new ArrayList<>());
        return changes;
    }

    private void updateProperties(List<String> names, Map<String, String> values, List<String> changes) {
        for (String name : names) {
            String value = values.get(name);
            String previous = value == null ? null : currentEnvironment.put(name, value);
            if (previous != null && !previous.equals(value)) {
                String subject = MACHINE_PROPERTIES.contains(name) ? "the machine's " + name : "the JDK";
                changes.add(subject + " changed from " + previous + " to " + value);
            }
        }
    }
}
