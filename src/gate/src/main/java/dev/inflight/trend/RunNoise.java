package dev.inflight.trend;

import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Threshold;
import dev.inflight.gate.VarianceEstimate;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Estimates the variance of a series between runs, which the forks of one run do not show. */
final class RunNoise {
    /** The median absolute difference of two independent standard normal variables. */
    private static final double MEDIAN_DIFFERENCE = 0.6745 * Math.sqrt(2);

    private static final int MAX_ITERATION_COUNT = 5;

    /** A short history is pooled with a typical variance between runs, up to these degrees of freedom. */
    private static final double MIN_DEGREES_OF_FREEDOM = 6;

    /** The typical standard deviation between runs, as a multiple of the minimum one: 2% for a time. */
    private static final double TYPICAL_DEVIATION_FACTOR = 2;

    /** Keeps the weights finite at a threshold of 0. */
    private static final double MIN_DEVIATION = 1e-4;

    private RunNoise() {}

    /** In the order of {@code allSeries}. The estimates of scores are shrunk towards their common prior. */
    static List<VarianceEstimate> estimateVariances(List<Series> allSeries, Threshold threshold) {
        ToDoubleFunction<Series> getMinDeviation =
                series -> Math.max(MIN_DEVIATION, threshold.getMinDeviation(series.metric()));
        IntPredicate isScore = index -> allSeries.get(index).metric().kind() == MetricSpec.Kind.SCORE;
        List<VarianceEstimate> estimates = allSeries.parallelStream()
                .map(series -> estimateVariance(series.points(), getMinDeviation.applyAsDouble(series)))
                .toList();
        VarianceEstimate prior = VarianceEstimate.fitPrior(IntStream.range(0, allSeries.size())
                .filter(isScore)
                .mapToObj(estimates::get)
                .toList());
        return IntStream.range(0, allSeries.size())
                .mapToObj(index -> poolWithTypical(
                        estimates.get(index).shrinkTowards(isScore.test(index) ? prior : VarianceEstimate.UNKNOWN),
                        getMinDeviation.applyAsDouble(allSeries.get(index))))
                .toList();
    }

    private static VarianceEstimate poolWithTypical(VarianceEstimate estimate, double minDeviation) {
        VarianceEstimate typical = new VarianceEstimate(
                Math.pow(TYPICAL_DEVIATION_FACTOR * minDeviation, 2),
                Math.max(0, MIN_DEGREES_OF_FREEDOM - estimate.degreesOfFreedom()));
        return estimate.poolWith(typical).withMinDeviation(minDeviation);
    }

    /**
     * Starts from the median difference between neighbours, which a step does not inflate, and then alternates between
     * fitting segments and taking the variance of their residuals.
     */
    private static VarianceEstimate estimateVariance(List<Series.Point> points, double minDeviation) {
        int count = points.size();
        if (count < 3) {
            return VarianceEstimate.UNKNOWN;
        }
        double[] differences = IntStream.range(1, count)
                .mapToDouble(index -> Math.abs(
                        points.get(index).logCost() - points.get(index - 1).logCost()))
                .sorted()
                .toArray();
        double initialDeviation = differences[(differences.length - 1) / 2] / MEDIAN_DIFFERENCE;
        VarianceEstimate estimate = new VarianceEstimate(initialDeviation * initialDeviation, 0);
        // Below the penalty of the final fit, so that a step near the limit of detection does not count as noise.
        double penalty = 2 * Math.log(count) + 5;
        for (int iteration = 0; iteration < MAX_ITERATION_COUNT; iteration++) {
            double variance = estimate.withMinDeviation(minDeviation).variance();
            VarianceEstimate refined =
                    computeResidualVariance(points, new SegmentedRegression(points, variance).fitSegments(penalty));
            boolean converged = refined.degreesOfFreedom() == estimate.degreesOfFreedom();
            estimate = refined;
            if (converged) {
                break;
            }
        }
        return estimate;
    }

    private static VarianceEstimate computeResidualVariance(List<Series.Point> points, List<Segment> segments) {
        double sumOfSquares = 0;
        int segmentIndex = 0;
        for (Series.Point point : points) {
            if (point.runIndex() > segments.get(segmentIndex).lastRun()) {
                segmentIndex++;
            }
            double residual = point.logCost() - segments.get(segmentIndex).getLogCost(point.runIndex());
            sumOfSquares += residual * residual;
        }
        long degreesOfFreedom = points.size()
                - segments.size()
                - segments.stream().filter(Segment::hasSlope).count();
        return degreesOfFreedom == 0
                ? VarianceEstimate.UNKNOWN
                : new VarianceEstimate(sumOfSquares / degreesOfFreedom, degreesOfFreedom);
    }
}
