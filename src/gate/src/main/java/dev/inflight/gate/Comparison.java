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
 * @param missingRowsPattern a value for {@code --allow-missing} that matches only the missing rows; empty if none needs it
 * @param ignoredMetrics the names of the secondary metrics that were not evaluated
 */
public record Comparison(
        String baseName,
        String newName,
        double thresholdPercent,
        List<Finding> findings,
        List<String> failures,
        List<String> warnings,
        String missingRowsPattern,
        Collection<String> ignoredMetrics) {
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

    /** Adds a warning, and makes the regressions in {@code unconfirmedRows} that JIT modes can explain unclear. */
    public Comparison withWarning(String warning, Collection<Key> unconfirmedRows) {
        List<Finding> marked = findings.stream()
                .map(finding -> finding.verdict() == Verdict.REGRESSION
                                && finding.estimate().ratio() < MAX_JIT_MODE_RATIO
                                && unconfirmedRows.contains(finding.key())
                        ? finding.markInconclusive("not confirmed on more forks")
                        : finding)
                .toList();
        List<String> allWarnings =
                Stream.concat(Stream.of(warning), warnings.stream()).toList();
        return new Comparison(
                baseName, newName, thresholdPercent, marked, failures, allWarnings, missingRowsPattern, ignoredMetrics);
    }
}
