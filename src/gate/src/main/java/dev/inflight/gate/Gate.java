package dev.inflight.gate;

import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Row;
import dev.inflight.result.RunRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Matches the rows of two results and evaluates them. A row that is absent or broken in NEW fails. One that was broken
 * in BASE does not, or no change could repair it.
 *
 * @param allowedMissing the rows that NEW need not have, by their benchmark's name or by that and their variant
 * @param metrics the metrics to evaluate in addition to the default ones
 * @param failOnUnclear whether every unproven slowdown makes the comparison inconclusive
 */
public record Gate(Threshold threshold, List<Pattern> allowedMissing, List<MetricSpec> metrics, boolean failOnUnclear) {
    /**
     * Evaluates every row.
     *
     * @throws IllegalArgumentException if both sides have rows but none in common, and no failure explains that
     */
    public Comparison compare(JmhResults base, JmhResults next) {
        RowMatcher matcher = new RowMatcher(base, next, this);
        List<String> warnings = new ArrayList<>(describeProblems("BASE", base.getFailures()));
        if (!matcher.hasCommonRow
                && base.describeGaps().isEmpty()
                && next.describeGaps().isEmpty()) {
            if (!base.rows().isEmpty() || next.rows().isEmpty()) {
                throw new IllegalArgumentException("nothing matches: " + base.name() + " and " + next.name()
                        + " have no benchmark, mode, threads and parameters in common");
            }
            warnings.add("BASE has none of these benchmarks, so nothing was compared");
        }
        if (base.findCommit().isPresent() && base.findCommit().equals(next.findCommit())) {
            warnings.add(
                    "BASE and NEW record the same commit, " + base.findCommit().get());
        }
        checkMetrics(base, next);
        DriftCorrection drift = new DriftCorrection(base, next, matcher.pairs);
        warnings.addAll(matcher.warningsByTopic.values());
        drift.getWarning().ifPresent(warnings::add);

        List<Finding> findings = new ArrayList<>(matcher.unpairedFindings);
        findings.addAll(
                new RegressionDetector(threshold, getAnalysisCount(base, next), drift).evaluatePairs(matcher.pairs));
        if (failOnUnclear) {
            findings.replaceAll(
                    finding -> finding.isUnprovenSlowdown() ? finding.markInconclusive(finding.note()) : finding);
        }
        List<String> failures = new ArrayList<>(describeProblems("BASE", base.getUnfinishedRows()));
        failures.addAll(describeProblems("NEW", next.describeGaps()));
        return new Comparison(
                describeResults(base),
                describeResults(next),
                threshold.percent(),
                findings,
                failures,
                warnings,
                matcher.getMissingRowsPattern(),
                matcher.ignoredMetrics);
    }

    /**
     * Checks the names in {@code metrics}, unless a benchmark of NEW failed and may be the one that has them.
     *
     * @throws IllegalArgumentException if no row has one of them
     */
    public void checkMetrics(JmhResults base, JmhResults next) {
        if (!metrics.isEmpty() && next.describeGaps().isEmpty()) {
            List<Row> rows =
                    Stream.concat(base.rows().stream(), next.rows().stream()).toList();
            metrics.forEach(metric -> metric.checkPresent(rows));
        }
    }

    /** Whether {@code allowedMissing} matches. It does not apply to an incomplete run, in which the row may have crashed. */
    public boolean allowsMissing(Key key, MetricSpec metric) {
        return allowedMissing.stream()
                .anyMatch(pattern -> pattern.matcher(key.benchmark()).find()
                        || pattern.matcher(formatRowName(key, metric)).find());
    }

    static String formatRowName(Key key, MetricSpec metric) {
        return key.benchmark() + " " + key.getVariant()
                + (metric.equals(MetricSpec.PRIMARY) ? "" : " " + metric.name());
    }

    private static String describeResults(JmhResults results) {
        return results.name()
                + results.findCommit().map(commit -> " (commit " + commit + ")").orElse("");
    }

    private static List<String> describeProblems(String side, List<String> problems) {
        return problems.stream().map(problem -> "In " + side + ", " + problem).toList();
    }

    private static int getAnalysisCount(JmhResults base, JmhResults next) {
        return Stream.concat(base.runs().stream(), next.runs().stream())
                .map(RunRecord::looks)
                .reduce(1, Math::max);
    }
}
