package dev.inflight.gate;

import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Partitions the metrics of two results into pairs that can be tested, and findings on the others. */
final class RowMatcher {
    private static final List<String> MACHINE_PROPERTIES = List.of("cpu", "cores", "os");

    final List<MetricPair> pairs = new ArrayList<>();
    final List<Finding> unpairedFindings = new ArrayList<>();
    final Map<String, String> warningsByTopic = new LinkedHashMap<>();
    final Set<String> ignoredMetrics = new TreeSet<>();
    final boolean hasCommonRow;

    private final Gate gate;
    private final boolean isNewComplete;
    private final Set<String> newBenchmarks = new HashSet<>();
    private final Set<String> missingRowPatterns = new LinkedHashSet<>();
    private boolean hasRejectedRemoval;

    RowMatcher(JmhResults base, JmhResults next, Gate gate) {
        this.gate = gate;
        isNewComplete = next.describeGaps().isEmpty();
        Map<Key, Row> unmatched = new LinkedHashMap<>();
        for (Row row : next.rows()) {
            unmatched.put(row.key(), row);
            newBenchmarks.add(row.key().benchmark());
        }
        for (Row baseRow : base.rows()) {
            Row newRow = unmatched.remove(baseRow.key());
            if (newRow == null) {
                recordMissing(baseRow.key(), MetricSpec.PRIMARY, baseRow.primary());
            } else if (baseRow.defect() != null || newRow.defect() != null) {
                recordNewOnly(newRow, MetricSpec.PRIMARY, newRow.primary(), "repaired; BASE " + baseRow.defect());
            } else {
                pairRows(baseRow, newRow);
            }
        }
        hasCommonRow = unmatched.size() < next.rows().size();
        unmatched.values().forEach(row -> recordNewOnly(row, MetricSpec.PRIMARY, row.primary(), ""));
        warnOfDifferences(MACHINE_PROPERTIES, base.getEnvironment(), next.getEnvironment());
    }

    /** Matches every missing row, including those that are accepted. Empty if all are, or if NEW records a crash. */
    String getMissingRowsPattern() {
        return isNewComplete && hasRejectedRemoval ? String.join("|", missingRowPatterns) : "";
    }

    private void pairRows(Row base, Row next) {
        Collection<MetricSpec> specs = MetricSpec.listForRows(List.of(base, next), gate.metrics());
        specs.forEach(spec -> pairMetrics(spec, base, next));
        base.secondary().keySet().stream()
                .filter(next.secondary()::containsKey)
                .filter(name -> specs.stream().noneMatch(spec -> spec.matchesName(base, name)))
                .forEach(ignoredMetrics::add);
        if (!base.primary().hasIterations() || !next.primary().hasIterations()) {
            warningsByTopic.put(
                    "rawData",
                    "rows written with -Djmh.json.rawData=false have no score per fork, so less can be proven");
        } else if (base.primary().forkMeans().size() < 2
                || next.primary().forkMeans().size() < 2) {
            warningsByTopic.put("forks", "a row with one fork cannot be proven slower or faster; run at least 3");
        }
        if (base.key().occurrence() > 1) {
            warningsByTopic.put(
                    "occurrence",
                    "rows with equal parameters are numbered and matched in order (JMH omits control characters)");
        }
        warnOfDifferences(base.settings().keySet(), base.settings(), next.settings());
    }

    private void pairMetrics(MetricSpec spec, Row base, Row next) {
        Metric baseMetric = spec.findMetric(base).orElse(null);
        Metric newMetric = spec.findMetric(next).orElse(null);
        boolean requested = gate.metrics().contains(spec);
        if (baseMetric != null && newMetric != null) {
            pairs.add(MetricPair.create(base.key(), spec, baseMetric, newMetric));
        } else if (baseMetric != null && spec.kind() == MetricSpec.Kind.BYTES && !requested) {
            warningsByTopic.put(Row.BYTES, "BASE has bytes per operation and NEW has not, so they are not judged");
        } else if (baseMetric != null) {
            recordMissing(base.key(), spec, baseMetric);
        } else if (newMetric != null && requested) {
            recordNewOnly(next, spec, newMetric, "BASE does not have this metric");
        }
    }

    private void recordMissing(Key key, MetricSpec spec, Metric base) {
        boolean allowed = isNewComplete && gate.allowsMissing(key, spec);
        hasRejectedRemoval |= !allowed;
        missingRowPatterns.add(
                Key.toRegex(newBenchmarks.contains(key.benchmark()) ? Gate.formatRowName(key, spec) : key.benchmark()));
        String note = allowed ? "its removal is accepted" : "not in NEW";
        Finding.Scores scores = Finding.Scores.create(CostScale.create(spec, List.of(base)), base, null);
        int exitCode = allowed ? Comparison.PASSED : Comparison.FAILED;
        unpairedFindings.add(new Finding(key, spec, scores, Finding.Estimate.UNKNOWN, Verdict.MISSING, note, exitCode));
    }

    private void recordNewOnly(Row row, MetricSpec spec, Metric next, String addedNote) {
        Verdict verdict = row.defect() == null ? Verdict.ADDED : Verdict.MISSING;
        String note = row.defect() == null ? addedNote : "NEW " + row.defect();
        Finding.Scores scores = Finding.Scores.create(CostScale.create(spec, List.of(next)), null, next);
        int exitCode = row.defect() == null ? Comparison.PASSED : Comparison.FAILED;
        unpairedFindings.add(new Finding(row.key(), spec, scores, Finding.Estimate.UNKNOWN, verdict, note, exitCode));
    }

    private void warnOfDifferences(Iterable<String> names, Map<String, String> base, Map<String, String> next) {
        for (String name : names) {
            String baseValue = base.get(name);
            String newValue = next.get(name);
            if (baseValue != null && newValue != null && !baseValue.equals(newValue)) {
                warningsByTopic.computeIfAbsent(
                        name, _ -> name + " differs: " + baseValue + " in BASE, " + newValue + " in NEW");
            }
        }
    }
}
