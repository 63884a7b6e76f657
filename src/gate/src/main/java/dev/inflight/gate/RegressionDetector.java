package dev.inflight.gate;

import dev.inflight.page.Numbers;
import dev.inflight.result.TQuantileCache;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.commons.statistics.distribution.TDistribution;

/**
 * The hypothesis tests. A row has changed if its forks' means, or their best iterations, moved by the threshold, and a
 * moderated t-test with Holm's correction shows that they moved by more than the tolerance between runs. The constants
 * are calibrated on real forks; the gate's manual has the rule and its error rates.
 *
 * @param analysisCount each interim analysis can raise a false alarm, so they divide the significance level
 */
record RegressionDetector(Threshold threshold, int analysisCount, DriftCorrection drift) {
    /**
     * The nominal family-wise significance level, by the minimum fork count. Subtracting the run tolerance lowers the
     * actual false positive rate, by more the smaller the standard error is, so more forks afford a higher level.
     */
    private static final NavigableMap<Integer, Double> ALPHA_BY_FORK_COUNT =
            new TreeMap<>(Map.of(2, 0.02, 3, 0.09, 5, 0.25));

    /** Limits the significance level of a suite that has few rows. */
    private static final int MIN_HYPOTHESIS_COUNT = 4;

    /** A slowdown of both the mean and the best iteration by this much never passes, whatever its p-value. */
    private static final double LARGE_LOG_RATIO = Math.log(1.5) - Threshold.EPSILON;

    private static final double SUSPECT_LOG_RATIO = Math.log(1.25) - Threshold.EPSILON;
    private static final double DOUBLED_LOG_RATIO = Math.log(2) - Threshold.EPSILON;
    private static final double DOUBLED_MAX_EXPECTED_ROW_COUNT = 0.2;

    /** The standard normal quantile for a power of 80%. */
    private static final double POWER_Z_SCORE = 0.84;

    private static final int MAX_SUGGESTED_FORK_COUNT = 100;

    /**
     * The test of one pair.
     *
     * @param mean with moderated variance and corrected for drift, as is {@code best}
     * @param evidence whichever of the two has the lower p-value
     */
    private record TestResult(MetricPair pair, CostChange mean, CostChange best, CostChange evidence, double pValue) {}

    List<Finding> evaluatePairs(List<MetricPair> pairs) {
        List<MetricPair> testable =
                pairs.stream().filter(MetricPair::hasVariance).toList();
        VarianceEstimate meanPrior = fitPrior(testable, MetricPair::mean);
        VarianceEstimate bestPrior = fitPrior(testable, MetricPair::best);
        List<TestResult> tests = testable.stream()
                .map(pair -> runTest(
                        pair, adjustChange(pair, pair.mean(), meanPrior), adjustChange(pair, pair.best(), bestPrior)))
                .sorted(Comparator.comparingDouble(test -> test.pValue() / getAlpha(test.mean(), 1)))
                .toList();
        List<Finding> findings = new ArrayList<>();
        boolean significant = true;
        for (TestResult test : tests) {
            significant &= test.pValue() <= getAlpha(test.mean(), tests.size() - findings.size());
            findings.add(significant ? classifySignificant(test, tests.size()) : classifyOther(test, tests.size()));
        }
        pairs.stream().filter(pair -> !pair.hasVariance()).forEach(pair -> findings.add(classifyUntestable(pair)));
        return findings;
    }

    private static VarianceEstimate fitPrior(List<MetricPair> pairs, Function<MetricPair, CostChange> getChange) {
        return VarianceEstimate.fitPrior(pairs.stream()
                .filter(pair -> pair.spec().isScore())
                .map(pair -> getChange.apply(pair).noise())
                .toList());
    }

    /** Only scores share a prior: one row's allocation or counter says nothing about another's. */
    private CostChange adjustChange(MetricPair pair, CostChange change, VarianceEstimate prior) {
        VarianceEstimate noise = change.noise()
                .shrinkTowards(pair.spec().isScore() ? prior : VarianceEstimate.UNKNOWN)
                .withMinDeviation(threshold.getMinDeviation(pair.spec()));
        return change.adjustEstimate(drift.getLogDrift(pair), noise);
    }

    private TestResult runTest(MetricPair pair, CostChange mean, CostChange best) {
        // The mean is the actual cost, so the best iterations count only if its interval reaches the threshold.
        boolean consistent =
                Math.signum(best.logRatio()) * mean.logRatio() + getMargin(mean) >= threshold.getLogRatio();
        double meanPValue = computePValue(mean, 0);
        double bestPValue = consistent ? computePValue(best, 0) : 1;
        return bestPValue < meanPValue
                ? new TestResult(pair, mean, best, best, bestPValue)
                : new TestResult(pair, mean, best, mean, meanPValue);
    }

    private double computePValue(CostChange change, double powerZScore) {
        if (!threshold.isReachedBy(change.logRatio())) {
            return 1;
        }
        double t = (Math.abs(change.logRatio()) - threshold.getRunTolerance()) / change.getStandardError();
        return TDistribution.of(change.noise().degreesOfFreedom()).survivalProbability(t - powerZScore);
    }

    private double getAlpha(CostChange change, int hypothesisCount) {
        double alpha = Objects.requireNonNull(ALPHA_BY_FORK_COUNT.floorEntry(change.forkCount()))
                .getValue();
        return alpha / analysisCount / Math.max(MIN_HYPOTHESIS_COUNT, hypothesisCount);
    }

    private Finding classifySignificant(TestResult test, int rowCount) {
        double direction = Math.signum(test.evidence().logRatio());
        boolean meanIsSignificant =
                direction * test.mean().logRatio() >= Math.max(threshold.getLogRatio(), getMargin(test.mean()));
        String note = meanIsSignificant
                ? ""
                : "the best iterations' ratio is "
                        + Numbers.formatFactor(Math.exp(test.pair().best().logRatio()));
        Finding.Estimate estimate = createEstimate(test, rowCount);
        return direction > 0
                ? createFinding(test.pair(), estimate, Verdict.REGRESSION, note, Comparison.FAILED)
                : createFinding(test.pair(), estimate, Verdict.IMPROVEMENT, note, Comparison.PASSED);
    }

    private Finding classifyOther(TestResult test, int rowCount) {
        Finding.Estimate estimate = createEstimate(test, rowCount);
        if (!threshold.isReachedBy(test.mean().logRatio())) {
            return classifyBelowThreshold(test.pair(), estimate);
        }
        int exitCode = isSuspect(test, rowCount) ? Comparison.INCONCLUSIVE : Comparison.PASSED;
        return createFinding(test.pair(), estimate, Verdict.UNCLEAR, suggestForkCount(test, rowCount), exitCode);
    }

    /** One outlier can double a mean, so a slowdown of the mean alone needs a lower p-value. */
    private static boolean isSuspect(TestResult test, int rowCount) {
        double expectedRowCount = test.pValue() * rowCount;
        double meanLogRatio = test.mean().logRatio();
        return (Math.min(meanLogRatio, test.best().logRatio()) >= SUSPECT_LOG_RATIO && expectedRowCount <= 1)
                || (meanLogRatio >= DOUBLED_LOG_RATIO && expectedRowCount <= DOUBLED_MAX_EXPECTED_ROW_COUNT);
    }

    private Finding classifyUntestable(MetricPair pair) {
        Finding.Estimate estimate = Finding.Estimate.create(pair, Double.NaN, Double.NaN, Double.NaN);
        double logRatio =
                adjustChange(pair, pair.mean(), VarianceEstimate.UNKNOWN).logRatio();
        if (!threshold.isReachedBy(logRatio)) {
            return classifyBelowThreshold(pair, estimate);
        }
        String note = pair.base().hasIterations() && pair.next().hasIterations()
                ? "cannot estimate the variance from one fork; rerun with -f 5"
                : "cannot estimate the variance without raw data";
        return createFinding(
                pair, estimate, Verdict.UNCLEAR, note, logRatio > 0 ? Comparison.INCONCLUSIVE : Comparison.PASSED);
    }

    /** A row that only the drift correction brings below the threshold is not unchanged. */
    private Finding classifyBelowThreshold(MetricPair pair, Finding.Estimate estimate) {
        Verdict verdict = threshold.isReachedBy(pair.mean().logRatio()) ? Verdict.UNCLEAR : Verdict.UNCHANGED;
        return createFinding(pair, estimate, verdict, "", Comparison.PASSED);
    }

    private String suggestForkCount(TestResult test, int rowCount) {
        for (int count = test.mean().forkCount() + 1; count <= MAX_SUGGESTED_FORK_COUNT; count += 1 + count / 4) {
            CostChange projected = test.evidence().withForkCount(count);
            if (computePValue(projected, POWER_Z_SCORE) <= getAlpha(projected, rowCount)) {
                return "needs about " + count + " forks";
            }
        }
        return "needs over " + MAX_SUGGESTED_FORK_COUNT + " forks";
    }

    private Finding.Estimate createEstimate(TestResult test, int rowCount) {
        double detectableLogRatio = Math.max(0, drift.getLogDrift(test.pair()))
                + Math.min(computeDetectable(test.mean(), rowCount), computeDetectable(test.best(), rowCount));
        return Finding.Estimate.create(test.pair(), getMargin(test.mean()), test.pValue(), detectableLogRatio);
    }

    /** The log of the smallest slowdown that is significant with a power of 80%. */
    private double computeDetectable(CostChange change, int rowCount) {
        double critical = TQuantileCache.getQuantile(change.noise().degreesOfFreedom(), getAlpha(change, rowCount));
        return Math.max(
                threshold.getLogRatio() + POWER_Z_SCORE * change.getStandardError(),
                threshold.getRunTolerance() + (critical + POWER_Z_SCORE) * change.getStandardError());
    }

    private static double getMargin(CostChange change) {
        return TQuantileCache.getCritical95(change.noise().degreesOfFreedom()) * change.getStandardError();
    }

    /** Applies the rule for large slowdowns, which overrides every test and correction, and completes the note. */
    private Finding createFinding(
            MetricPair pair, Finding.Estimate estimate, Verdict verdict, String note, int exitCode) {
        double sustainedLogRatio = pair.getSustainedLogRatio();
        boolean overridden = exitCode == Comparison.PASSED
                && sustainedLogRatio >= LARGE_LOG_RATIO
                && threshold.isReachedBy(sustainedLogRatio);
        List<String> notes = new ArrayList<>();
        if (overridden || exitCode == Comparison.INCONCLUSIVE) {
            boolean large = overridden || pair.mean().logRatio() >= SUSPECT_LOG_RATIO;
            notes.add(large ? "may be much slower" : "may be slower");
        }
        if (!note.isEmpty()) {
            notes.add(note);
        }
        double logDrift = drift.getLogDrift(pair);
        if (isCorrected(pair.mean(), logDrift) || isCorrected(pair.best(), logDrift)) {
            notes.add("tested after correcting for machine drift of " + Numbers.formatFactor(Math.exp(logDrift)));
        }
        if (pair.scale().twoSided() && verdict != Verdict.UNCHANGED) {
            notes.add("either direction counts as worse without :lower or :higher");
        }
        return new Finding(
                pair.key(),
                pair.spec(),
                Finding.Scores.create(pair.scale(), pair.base(), pair.next()),
                estimate,
                overridden ? Verdict.UNCLEAR : verdict,
                String.join("; ", notes),
                overridden ? Comparison.INCONCLUSIVE : exitCode);
    }

    /** A change below the threshold has the same verdict with and without the correction. */
    private boolean isCorrected(CostChange change, double logDrift) {
        return logDrift * change.logRatio() > 0 && threshold.isReachedBy(change.logRatio());
    }
}
