package dev.inflight.gate;

import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Partitions the metrics of two results into pairs that can be tested, and findings on the others. */
final class RowMatcher {
    private static final List<String> MACHINE_PROPERTIES = List.of("cpu", "cores", "os");
    private static final Comparator<IgnoredMetric> BY_MAGNITUDE =
            Comparator.comparingDouble(IgnoredMetric::getMagnitude);

    private final Gate gate;
    private final boolean isNewComplete;
    private final List<MetricPair> pairs = new ArrayList<>();
    private final List<Finding> unpairedFindings = new ArrayList<>();
    private final Map<String, String> warningsByTopic = new LinkedHashMap<>();
    private final Map<String, IgnoredMetric> ignoredMetrics = new TreeMap<>();
    private final Set<String> newBenchmarks = new HashSet<>();
    private final Set<String> missingRowPatterns = new LinkedHashSet<>();
    private final boolean hasCommonRow;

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
                recordAddedRow(newRow, "repaired; BASE " + baseRow.defect());
            } else {
                pairRows(baseRow, newRow);
            }
        }
        hasCommonRow = unmatched.size() < next.rows().size();
        unmatched.values().forEach(row -> recordAddedRow(row, ""));
        warnOfDifferences(MACHINE_PROPERTIES, base.getEnvironment(), next.getEnvironment());
    }

    boolean hasCommonRow() {
        return hasCommonRow;
    }

    List<MetricPair> getPairs() {
        return pairs;
    }

    List<Finding> getUnpairedFindings() {
        return unpairedFindings;
    }

    Collection<String> getWarnings() {
        return warningsByTopic.values();
    }

    List<IgnoredMetric> getIgnoredMetrics() {
        return ignoredMetrics.values().stream().sorted(BY_MAGNITUDE.reversed()).toList();
    }

    /** Matches every missing row, including those that {@code allowedMissing} matches, and no other. */
    String getMissingRowsPattern() {
        return String.join("|", missingRowPatterns);
    }

    private void pairRows(Row base, Row next) {
        Collection<MetricSpec> specs = MetricSpec.listForRows(List.of(base, next), gate.metrics());
        specs.forEach(spec -> pairMetrics(spec, base, next));
        base.secondary().forEach((name, baseMetric) -> {
            Metric newMetric = next.secondary().get(name);
            if (newMetric != null && specs.stream().noneMatch(spec -> spec.matchesName(base, name))) {
                IgnoredMetric ignored = IgnoredMetric.create(name, base.key(), baseMetric, newMetric);
                ignoredMetrics.merge(name, ignored, BinaryOperator.maxBy(BY_MAGNITUDE));
            }
        });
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
            recordNewOnly(next.key(), spec, newMetric, Verdict.ADDED, "BASE does not have this metric");
        }
    }

    private void recordMissing(Key key, MetricSpec spec, Metric base) {
        boolean allowed = isNewComplete && gate.allowsMissing(key, spec);
        missingRowPatterns.add(
                Key.toRegex(newBenchmarks.contains(key.benchmark()) ? Gate.formatRowName(key, spec) : key.benchmark()));
        unpairedFindings.add(new Finding(
                key,
                spec,
                Finding.Scores.create(CostScale.create(spec, List.of(base)), base, null),
                Finding.Estimate.UNKNOWN,
                Verdict.MISSING,
                allowed ? "its removal is accepted" : "not in NEW",
                allowed ? Comparison.PASSED : Comparison.FAILED));
    }

    private void recordAddedRow(Row row, String note) {
        if (row.defect() == null) {
            recordNewOnly(row.key(), MetricSpec.PRIMARY, row.primary(), Verdict.ADDED, note);
        } else {
            recordNewOnly(row.key(), MetricSpec.PRIMARY, row.primary(), Verdict.MISSING, "NEW " + row.defect());
        }
    }

    private void recordNewOnly(Key key, MetricSpec spec, Metric next, Verdict verdict, String note) {
        unpairedFindings.add(new Finding(
                key,
                spec,
                Finding.Scores.create(CostScale.create(spec, List.of(next)), null, next),
                Finding.Estimate.UNKNOWN,
                verdict,
                note,
                verdict == Verdict.ADDED ? Comparison.PASSED : Comparison.FAILED));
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
