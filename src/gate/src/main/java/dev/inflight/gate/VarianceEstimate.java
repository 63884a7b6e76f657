package dev.inflight.gate;

import java.util.List;
import org.apache.commons.numbers.gamma.Digamma;
import org.apache.commons.numbers.gamma.Trigamma;
import org.apache.commons.numbers.rootfinder.BrentSolver;
import org.apache.commons.statistics.descriptive.Mean;
import org.apache.commons.statistics.descriptive.Variance;
import org.apache.commons.statistics.distribution.FDistribution;

/**
 * An estimate of the variance of log cost.
 *
 * <p>A few samples estimate their variance poorly, so each row's estimate is shrunk towards a prior that is fitted to
 * all rows: the moderated t-test of Smyth (2004).
 */
public record VarianceEstimate(double variance, double degreesOfFreedom) {
    public static final VarianceEstimate UNKNOWN = new VarianceEstimate(0, 0);

    /** Keeps the standard error positive where all samples are equal. */
    private static final double MIN_VARIANCE = 1e-8;

    private static final int MIN_ROW_COUNT = 3;
    private static final double OUTLIER_P_VALUE = 0.01;

    /** Fits the prior. Its degrees of freedom fall as the variances differ by more than sampling error. */
    public static VarianceEstimate fitPrior(List<VarianceEstimate> estimates) {
        List<VarianceEstimate> rows =
                estimates.stream().filter(row -> row.variance > MIN_VARIANCE).toList();
        if (rows.size() < MIN_ROW_COUNT) {
            return UNKNOWN;
        }
        double[] logVariances = rows.stream()
                .mapToDouble(row -> Math.log(row.variance) - computeLogBias(row.degreesOfFreedom))
                .toArray();
        double samplingVariance = Mean.of(rows.stream()
                        .mapToDouble(row -> Trigamma.value(row.degreesOfFreedom / 2))
                        .toArray())
                .getAsDouble();
        double excessVariance = Variance.of(logVariances).getAsDouble() - samplingVariance;
        // A few rows can be similar by chance, so the prior gets at most a quarter of their degrees of freedom.
        double maxDegrees = rows.stream()
                        .skip(1)
                        .mapToDouble(VarianceEstimate::degreesOfFreedom)
                        .sum()
                / 4;
        double degrees = excessVariance <= Trigamma.value(maxDegrees / 2)
                ? maxDegrees
                : new BrentSolver(1e-6, 1e-6, 1e-9)
                        .findRoot(d -> Trigamma.value(d / 2) - excessVariance, 1e-3, maxDegrees);
        return new VarianceEstimate(Math.exp(Mean.of(logVariances).getAsDouble() + computeLogBias(degrees)), degrees);
    }

    /**
     * Skips the shrinkage if an F-test shows this variance to exceed that of {@code prior}, because underestimating it
     * would cause false positives.
     */
    public VarianceEstimate shrinkTowards(VarianceEstimate prior) {
        boolean independent = prior.degreesOfFreedom == 0
                || (degreesOfFreedom > 0
                        && FDistribution.of(degreesOfFreedom, prior.degreesOfFreedom)
                                        .survivalProbability(variance / prior.variance)
                                < OUTLIER_P_VALUE);
        return poolWith(independent ? UNKNOWN : prior);
    }

    /** The mean of both variances, weighted by their degrees of freedom. */
    public VarianceEstimate poolWith(VarianceEstimate other) {
        double total = degreesOfFreedom + other.degreesOfFreedom;
        double sumOfSquares = degreesOfFreedom * variance + other.degreesOfFreedom * other.variance;
        return total == 0 ? UNKNOWN : new VarianceEstimate(Math.max(MIN_VARIANCE, sumOfSquares / total), total);
    }

    public VarianceEstimate withMinDeviation(double deviation) {
        return new VarianceEstimate(Math.max(variance, deviation * deviation), degreesOfFreedom);
    }

    /** The expected log of a sample variance, minus the log of the true variance. */
    private static double computeLogBias(double degreesOfFreedom) {
        return Digamma.value(degreesOfFreedom / 2) - Math.log(degreesOfFreedom / 2);
    }
}
