package dev.inflight.trend;

import dev.inflight.gate.Threshold;
import dev.inflight.gate.VarianceEstimate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Estimates the variance of a series between runs, which the forks of one run do not show. */
final class RunNoise {
    /** The median absolute difference of two independent standard normal variables. */
    private static final double MEDIAN_DIFFERENCE = 0.6745 * Math.sqrt(2);

    private static final int ITERATION_COUNT = 3;

    /** A short history is pooled with a typical variance between runs, up to these degrees of freedom. */
    private static final double MIN_DEGREES_OF_FREEDOM = 6;

    /** The typical standard deviation between runs, as a multiple of the minimum one: 2% for a time. */
    private static final double TYPICAL_DEVIATION_FACTOR = 2;

    private RunNoise() {}

    /** In the order of {@code allSeries}. The estimates of scores are shrunk towards their common prior. */
    static List<VarianceEstimate> estimateVariances(List<Series> allSeries, Threshold threshold) {
        List<VarianceEstimate> estimates = new ArrayList<>(allSeries.parallelStream()
                .map(series -> estimateVariance(series.points(), threshold.getMinDeviation(series.metric())))
                .toList());
        IntPredicate isScore = index -> allSeries.get(index).metric().isScore();
        VarianceEstimate prior = VarianceEstimate.fitPrior(IntStream.range(0, allSeries.size())
                .filter(isScore)
                .mapToObj(estimates::get)
                .toList());
        for (int index = 0; index < estimates.size(); index++) {
            double minDeviation = threshold.getMinDeviation(allSeries.get(index).metric());
            VarianceEstimate own =
                    estimates.get(index).shrinkTowards(isScore.test(index) ? prior : VarianceEstimate.UNKNOWN);
            double typicalDegrees = Math.max(0, MIN_DEGREES_OF_FREEDOM - own.degreesOfFreedom());
            VarianceEstimate typical =
                    new VarianceEstimate(Math.pow(TYPICAL_DEVIATION_FACTOR * minDeviation, 2), typicalDegrees);
            estimates.set(index, own.poolWith(typical).withMinDeviation(minDeviation));
        }
        return estimates;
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
        double[] differences = new double[count - 1];
        Arrays.setAll(
                differences,
                index -> Math.abs(
                        points.get(index + 1).logCost() - points.get(index).logCost()));
        Arrays.sort(differences);
        VarianceEstimate estimate =
                new VarianceEstimate(Math.pow(differences[(count - 2) / 2] / MEDIAN_DIFFERENCE, 2), 0);
        // Below the penalty of the final fit, so that a step near the limit of detection does not count as noise.
        double penalty = 2 * Math.log(count) + 5;
        for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
            double variance = estimate.withMinDeviation(minDeviation).variance();
            estimate = computeResidualVariance(points, new SegmentedRegression(points, variance).fitSegments(penalty));
        }
        return estimate;
    }

    private static VarianceEstimate computeResidualVariance(List<Series.Point> points, List<Segment> segments) {
        Iterator<Series.Point> remaining = points.iterator();
        double sumOfSquares = 0;
        int degreesOfFreedom = 0;
        for (Segment segment : segments) {
            degreesOfFreedom += segment.pointCount() - (segment.hasSlope() ? 2 : 1);
            for (int index = 0; index < segment.pointCount(); index++) {
                Series.Point point = remaining.next();
                sumOfSquares += Math.pow(point.logCost() - segment.getLogCost(point.runIndex()), 2);
            }
        }
        return new VarianceEstimate(sumOfSquares / Math.max(1, degreesOfFreedom), degreesOfFreedom);
    }
}
