package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.ForkSample;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.DataJs;
import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A sequence of JMH results, oldest first, as one series for each metric of each row. */
public final class History {
    public static final int MAX_RESULT_COUNT = 20_000;

    private static final List<String> ENVIRONMENT_PROPERTIES =
            List.of("cpu", "cores", "os", "jdkVersion", "vmName", "jdk");

    /**
     * One result. An unreadable one is a gap in every series.
     *
     * @param commit the recorded commit, or else the file's name without {@code .json}
     * @param environmentChanges how its machine and JDK differ from the previous results'
     */
    record Run(String commit, String file, List<String> environmentChanges) {}

    private record SeriesId(Key key, MetricSpec metric) {}

    private final List<Run> runs = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private final Map<SeriesId, NavigableMap<Integer, Metric>> metricsByRunIndex = new LinkedHashMap<>();
    private final Map<String, String> currentEnvironment = new HashMap<>();
    private final List<MetricSpec> requestedMetrics;
    /** The indexes of the readable results. Only a data.js can have a suite with a name. */
    private final Map<String, NavigableSet<Integer>> runIndexesBySuite = new HashMap<>();

    private List<Row> latestRows = List.of();
    private boolean latestComplete;

    History(List<MetricSpec> requestedMetrics) {
        this.requestedMetrics = requestedMetrics;
    }

    /**
     * Reads JMH results or one data.js, and retains only the metrics to analyse.
     *
     * @throws IllegalArgumentException naming the file and the cause
     */
    public static History read(List<Path> paths, List<MetricSpec> requestedMetrics) {
        History history = new History(requestedMetrics);
        if (paths.size() == 1) {
            List<JmhResults> results = DataJs.readResults(paths.getFirst(), history.warnings::add);
            history.checkCount(results.size());
            results.forEach(result -> history.addResults(result, result.name()));
        } else {
            history.checkCount(paths.size());
            history.addFiles(ResultOrder.sortPaths(paths, history.warnings::add));
        }
        requestedMetrics.stream()
                .filter(metric -> history.metricsByRunIndex.keySet().stream()
                        .noneMatch(id -> id.metric().equals(metric)))
                .forEach(metric -> metric.checkPresent(history.latestRows));
        return history;
    }

    private void checkCount(int resultCount) {
        if (resultCount < 2 || resultCount > MAX_RESULT_COUNT) {
            String cause = warnings.isEmpty() ? "" : "; " + getWarnings().getFirst();
            throw new IllegalArgumentException("trend needs 2 to 20,000 results, but got " + resultCount + cause);
        }
    }

    private void addFiles(List<Path> paths) {
        // One directory per commit, each with a results.json, needs the whole path to tell them apart.
        boolean hasUniqueFileNames =
                paths.stream().map(Path::getFileName).distinct().count() == paths.size();
        for (Path path : paths) {
            String file = HomeDirectoryRedactor.redact(path.toString());
            String name = (hasUniqueFileNames ? file.replaceFirst(".*[/\\\\]", "") : file).replaceFirst("\\.json$", "");
            try {
                addResults(JmhResults.read(path), name);
            } catch (IllegalArgumentException e) {
                boolean isLatest = runs.size() == paths.size() - 1;
                boolean leavesOneResult = runs.size() == paths.size() - 2 && runIndexesBySuite.isEmpty();
                if (isLatest || leavesOneResult || !Files.exists(path)) {
                    throw e;
                }
                warnings.add("skipped " + HomeDirectoryRedactor.redact(String.valueOf(e.getMessage())));
                runs.add(new Run(name, file, List.of()));
            }
        }
    }

    void addResults(JmhResults results, String defaultCommit) {
        int runIndex = runs.size();
        runs.add(new Run(results.findCommit().orElse(defaultCommit), results.name(), updateEnvironment(results)));
        getRunIndexes("").add(runIndex);
        List<String> problems = new ArrayList<>(results.describeGaps());
        for (Row row : results.rows()) {
            getRunIndexes(DataJs.getSuite(row.key())).add(runIndex);
            if (row.defect() != null) {
                problems.add(row.key() + " " + row.defect());
                continue;
            }
            for (MetricSpec spec : MetricSpec.listForRows(List.of(row), requestedMetrics)) {
                spec.findMetric(row)
                        .ifPresent(metric -> metricsByRunIndex
                                .computeIfAbsent(new SeriesId(row.key(), spec), _ -> new TreeMap<>())
                                .put(runIndex, metric));
            }
        }
        problems.forEach(problem -> warnings.add("in " + results.name() + ", " + problem));
        latestRows = results.rows();
        latestComplete = problems.isEmpty();
    }

    /** Whether the latest run finished, with no failed benchmark and no defective row. */
    boolean isLatestComplete() {
        return latestComplete;
    }

    List<Run> getRuns() {
        return runs;
    }

    List<String> getWarnings() {
        return List.copyOf(warnings);
    }

    List<Series> createSeries() {
        return metricsByRunIndex.entrySet().stream()
                .map(entry -> createSeries(entry.getKey(), entry.getValue()))
                .toList();
    }

    private Series createSeries(SeriesId id, NavigableMap<Integer, Metric> metrics) {
        CostScale scale = CostScale.create(id.metric(), List.copyOf(metrics.values()));
        List<Series.Point> points = new ArrayList<>();
        int forkCount = 0;
        for (Map.Entry<Integer, Metric> entry : metrics.entrySet()) {
            ForkSample sample = ForkSample.ofMeans(entry.getValue(), scale);
            forkCount = sample.forkCount();
            points.add(new Series.Point(entry.getKey(), sample.mean(), sample.variance() / forkCount, 0));
        }
        Integer nextRun = getRunIndexes(DataJs.getSuite(id.key())).higher(metrics.lastKey());
        return new Series(
                id.key(), id.metric(), scale, points, forkCount > 1, nextRun == null ? Series.PRESENT : nextRun);
    }

    private NavigableSet<Integer> getRunIndexes(String suite) {
        return runIndexesBySuite.computeIfAbsent(suite, _ -> new TreeSet<>());
    }

    /** A property that a result does not record is assumed not to have changed. */
    private List<String> updateEnvironment(JmhResults results) {
        Map<String, String> values = results.getEnvironmentAndSettings();
        Map<String, String> changesBySubject = new LinkedHashMap<>();
        for (String name : ENVIRONMENT_PROPERTIES) {
            String value = values.get(name);
            String previous = value == null ? null : currentEnvironment.put(name, value);
            if (previous != null && !previous.equals(value)) {
                String subject = name.startsWith("jdk") || name.equals("vmName") ? "the JDK" : "the machine's " + name;
                changesBySubject.putIfAbsent(subject, subject + " changed from " + previous + " to " + value);
            }
        }
        return List.copyOf(changesBySubject.values());
    }
}
