package dev.inflight.gate;

import dev.inflight.result.Key;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The result of the gate.
 *
 * @param baseName describes BASE, as {@code newName} describes NEW
 * @param failures what fails the gate without being a row, such as a run that did not finish
 * @param missingRowsPattern a value for {@code --allow-missing} that matches only the missing rows, or empty
 * @param ignoredMetrics the secondary metrics that were not evaluated, the largest change first
 */
public record Comparison(
        String baseName,
        String newName,
        double thresholdPercent,
        List<Finding> findings,
        List<String> failures,
        List<String> warnings,
        String missingRowsPattern,
        List<IgnoredMetric> ignoredMetrics) {
    public static final int PASSED = 0;
    public static final int FAILED = 1;
    public static final int INCONCLUSIVE = 3;

    /** Two JIT compilations of one benchmark seldom differ by this ratio. */
    private static final double MAX_JIT_MODE_RATIO = 1.5;

    /** An accepted removal sorts after the unclear rows, which still need attention. */
    private static final Comparator<Finding> WORST_FIRST = Comparator.comparing(
                    (Finding finding) -> finding.exitCode() == PASSED && finding.verdict() != Verdict.UNCLEAR)
            .thenComparing(Finding::verdict)
            .thenComparing(Finding::exitCode, Comparator.reverseOrder())
            .thenComparing(finding -> finding.estimate().ratio(), Comparator.reverseOrder())
            .thenComparing(finding -> finding.key().benchmark());

    /** Sorts {@code findings}, worst first. */
    public Comparison {
        findings = findings.stream().sorted(WORST_FIRST).toList();
    }

    public int getExitCode() {
        if (!failures.isEmpty() || findings.stream().anyMatch(finding -> finding.exitCode() == FAILED)) {
            return FAILED;
        }
        return findings.stream().anyMatch(finding -> finding.exitCode() == INCONCLUSIVE) ? INCONCLUSIVE : PASSED;
    }

    public List<Finding> getFindings(Verdict verdict) {
        return findings.stream().filter(finding -> finding.verdict() == verdict).toList();
    }

    /** Makes the regressions in {@code rows} unclear, unless they exceed what JIT modes explain, and adds a warning. */
    public Comparison markUnconfirmed(Collection<Key> rows, String warning) {
        List<Finding> marked = findings.stream()
                .map(finding -> finding.verdict() == Verdict.REGRESSION
                                && finding.estimate().ratio() < MAX_JIT_MODE_RATIO
                                && rows.contains(finding.key())
                        ? finding.markInconclusive("not confirmed on more forks")
                        : finding)
                .toList();
        return withFindings(marked, warning);
    }

    public Comparison withWarning(String warning) {
        return withFindings(findings, warning);
    }

    private Comparison withFindings(List<Finding> newFindings, String warning) {
        List<String> allWarnings =
                Stream.concat(Stream.of(warning), warnings.stream()).toList();
        return new Comparison(
                baseName,
                newName,
                thresholdPercent,
                newFindings,
                failures,
                allWarnings,
                missingRowsPattern,
                ignoredMetrics);
    }
}
