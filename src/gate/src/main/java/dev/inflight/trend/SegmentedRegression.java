package dev.inflight.trend;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/**
 * Partitions a series into constant and linear segments by optimal partitioning (Jackson et al., 2005): dynamic
 * programming minimises the weighted sum of squared residuals plus a penalty for each segment and each slope. A step is
 * then a boundary, and gradual drift a slope. Prefix sums give the cost of a segment in constant time.
 */
final class SegmentedRegression {
    /** A line through fewer points would also fit a step. */
    private static final int MIN_SLOPED_POINT_COUNT = 5;

    /** Limiting the starts that are tried for a segment makes the time linear, and is exact up to this many points. */
    private static final int MAX_CANDIDATE_COUNT = 200;

    private final List<Series.Point> points;
    /** Subtracted from each log cost, to limit cancellation in the sums. */
    private final double origin;

    // Prefix sums over the weight w, the run index x and the log cost y.
    private final double[] sumW;
    private final double[] sumWx;
    private final double[] sumWy;
    private final double[] sumWxx;
    private final double[] sumWxy;

    /** A point's variance is {@code runVariance}, or the variance that its forks show if that is larger. */
    SegmentedRegression(List<Series.Point> points, double runVariance) {
        this.points = points;
        origin = points.getFirst().logCost();
        int size = points.size() + 1;
        sumW = new double[size];
        sumWx = new double[size];
        sumWy = new double[size];
        sumWxx = new double[size];
        sumWxy = new double[size];
        for (int index = 0; index < points.size(); index++) {
            Series.Point point = points.get(index);
            double w = 1 / Math.max(runVariance, point.variance());
            double x = point.runIndex();
            double y = point.logCost() - origin;
            sumW[index + 1] = sumW[index] + w;
            sumWx[index + 1] = sumWx[index] + w * x;
            sumWy[index + 1] = sumWy[index] + w * y;
            sumWxx[index + 1] = sumWxx[index] + w * x * x;
            sumWxy[index + 1] = sumWxy[index] + w * x * y;
        }
    }

    /** {@code penalty} is the square of the t statistic that a further step or slope has to reach. */
    List<Segment> fitSegments(double penalty) {
        int count = points.size();
        double[] minCosts = new double[count + 1];
        int[] starts = new int[count + 1];
        // In the order in which they were added or last optimal.
        SequencedSet<Integer> candidates = new LinkedHashSet<>();
        for (int end = 1; end <= count; end++) {
            candidates.addLast(end - 1);
            minCosts[end] = Double.POSITIVE_INFINITY;
            for (int start : candidates) {
                // The sum of w·y² is the same for every partition, so only the explained part is counted.
                double wy = sumWy[end] - sumWy[start];
                double explained =
                        wy * wy / (sumW[end] - sumW[start]) + Math.max(0, getSlopeGain(start, end) - penalty);
                double cost = minCosts[start] + penalty - explained;
                if (cost < minCosts[end]) {
                    minCosts[end] = cost;
                    starts[end] = start;
                }
            }
            candidates.addLast(starts[end]);
            if (candidates.size() > MAX_CANDIDATE_COUNT) {
                candidates.removeFirst();
            }
        }
        List<Segment> segments = new ArrayList<>();
        for (int end = count; end > 0; end = starts[end]) {
            segments.add(createSegment(starts[end], end, getSlopeGain(starts[end], end) > penalty));
        }
        return List.copyOf(segments.reversed());
    }

    /** One line through all points. */
    Segment fitLine() {
        return createSegment(0, points.size(), points.size() > 1);
    }

    /** The reduction of the weighted squared residuals by a slope. */
    private double getSlopeGain(int start, int end) {
        if (end - start < MIN_SLOPED_POINT_COUNT) {
            return 0;
        }
        double covariation = getCenteredSum(sumWxy, sumWy, start, end);
        return covariation * covariation / getCenteredSum(sumWxx, sumWx, start, end);
    }

    /** The sum of w·(x − mean x)·v, from the prefix sums of w·x·v and of w·v. */
    private double getCenteredSum(double[] sumWxv, double[] sumWv, int start, int end) {
        double meanX = (sumWx[end] - sumWx[start]) / (sumW[end] - sumW[start]);
        return sumWxv[end] - sumWxv[start] - meanX * (sumWv[end] - sumWv[start]);
    }

    private Segment createSegment(int start, int end, boolean sloped) {
        double weight = sumW[end] - sumW[start];
        double slopeVariance = sloped ? 1 / getCenteredSum(sumWxx, sumWx, start, end) : 0;
        return new Segment(
                points.get(start).runIndex(),
                points.get(end - 1).runIndex(),
                end - start,
                (sumWx[end] - sumWx[start]) / weight,
                origin + (sumWy[end] - sumWy[start]) / weight,
                1 / weight,
                getCenteredSum(sumWxy, sumWy, start, end) * slopeVariance,
                slopeVariance);
    }
}
