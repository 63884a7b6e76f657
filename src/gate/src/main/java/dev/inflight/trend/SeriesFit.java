package dev.inflight.trend;

import dev.inflight.gate.Threshold;
import dev.inflight.gate.VarianceEstimate;
import dev.inflight.result.TQuantileCache;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The levels of one series, and the changes between them.
 *
 * @param variance between runs
 * @param criticalT the t statistic from which a difference in level is significant
 * @param changes those that reach the threshold, in the order of the results
 */
record SeriesFit(Series series, double variance, double criticalT, List<Segment> segments, List<Change> changes) {
    /** A boundary beside a slope is a step only if the two fits differ there by this many standard errors. */
    private static final double MIN_STEP_Z_SCORE = 3;

    /** {@code alpha} is one-sided, and for a step it is divided among all its positions. */
    static List<SeriesFit> fitAll(List<Series> allSeries, double alpha, Threshold threshold) {
        List<VarianceEstimate> noises = RunNoise.estimateVariances(allSeries, threshold);
        return IntStream.range(0, allSeries.size())
                .parallel()
                .mapToObj(index -> fitSeries(allSeries.get(index), noises.get(index), alpha, threshold))
                .toList();
    }

    private static SeriesFit fitSeries(Series series, VarianceEstimate noise, double alpha, Threshold threshold) {
        List<Series.Point> points = series.points();
        double criticalT = TQuantileCache.getQuantile(noise.degreesOfFreedom(), alpha);
        double penalty = Math.pow(
                TQuantileCache.getQuantile(noise.degreesOfFreedom(), alpha / Math.max(1, points.size() - 1)), 2);

        List<Segment> segments = new SegmentedRegression(points, noise.variance()).fitSegments(penalty);
        List<Change> changes = findOutliers(segments, series.hasForks() ? 1 : 2);
        List<Series.Point> inliers = new ArrayList<>(points);
        changes.forEach(outlier -> inliers.removeIf(point -> outlier.containsRun(point.runIndex())));
        SegmentedRegression regression = new SegmentedRegression(inliers, noise.variance());
        segments = changes.isEmpty() ? segments : regression.fitSegments(penalty);
        // A slope over the whole series has no position to search for, so it is tested without that penalty.
        if (segments.size() == 1) {
            segments = List.of(regression.fitLine());
        }
        changes.addAll(findStepsAndDrifts(segments, criticalT));
        changes.removeIf(change -> !threshold.isReachedBy(Math.log(change.ratio())));
        changes.sort(Comparator.comparingInt(Change::firstRun));
        return new SeriesFit(series, noise.variance(), criticalT, segments, changes);
    }

    /** The fitted level at {@code run}, or at the end of the segment before a gap, or at the start of the series. */
    double getLogCost(int run) {
        Segment segment = segments.stream()
                .reduce((earlier, later) -> later.firstRun() <= run ? later : earlier)
                .orElseThrow();
        return segment.getLogCost(Math.clamp(run, segment.firstRun(), segment.lastRun()));
    }

    static double getMaxOutlierLogRatio(List<SeriesFit> fits) {
        return fits.stream()
                .flatMap(fit -> fit.changes().stream())
                .filter(change -> change.kind() == Change.Kind.OUTLIER)
                .mapToDouble(outlier -> Math.abs(Math.log(outlier.ratio())))
                .reduce(0, Math::max);
    }

    private static List<Change> findOutliers(List<Segment> segments, int maxPointCount) {
        List<Change> outliers = new ArrayList<>();
        for (int index = 1; index < segments.size() - 1; index++) {
            Segment segment = segments.get(index);
            int run = segment.firstRun();
            double overPrevious =
                    segment.meanLogCost() - segments.get(index - 1).getLogCost(run);
            double overNext = segment.meanLogCost() - segments.get(index + 1).getLogCost(run);
            if (segment.pointCount() <= maxPointCount && overPrevious * overNext > 0) {
                outliers.add(new Change(Change.Kind.OUTLIER, run, segment.lastRun(), Math.exp(overPrevious)));
            }
        }
        return outliers;
    }

    private static List<Change> findStepsAndDrifts(List<Segment> segments, double criticalT) {
        List<Change> changes = new ArrayList<>();
        for (int index = 0; index < segments.size(); index++) {
            Segment segment = segments.get(index);
            int run = segment.firstRun();
            if (index > 0) {
                Segment previous = segments.get(index - 1);
                double jump = segment.getLogCost(run) - previous.getLogCost(previous.lastRun());
                double standardError = Math.sqrt(segment.getVariance(run) + previous.getVariance(previous.lastRun()));
                if (Math.abs(jump) >= MIN_STEP_Z_SCORE * standardError
                        || !(segment.hasSlope() || previous.hasSlope())) {
                    changes.add(new Change(Change.Kind.STEP, previous.lastRun() + 1, run, Math.exp(jump)));
                }
            }
            if (segment.isSlopeSignificant(criticalT)) {
                double ratio = Math.exp(segment.slope() * (segment.lastRun() - run));
                changes.add(new Change(Change.Kind.DRIFT, run, segment.lastRun(), ratio));
            }
        }
        return changes;
    }
}
