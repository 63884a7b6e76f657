package dev.inflight.trend;

import dev.inflight.gate.Gate;
import dev.inflight.gate.MetricSpec;
import dev.inflight.gate.Verdict;
import java.util.ArrayList;
import java.util.List;

/**
 * Tests the latest level of a series against the level before each step in the window, and against the start of a drift
 * that continues. A series without forks is assumed to come from shared runners, and needs more evidence.
 *
 * @param window the number of latest results in which a step is new
 * @param maxOutlierLogRatio the largest outlier of any series in the history
 */
record NewChangeDetector(History history, Gate gate, int window, double maxOutlierLogRatio) {
    /** A level with fewer results may be an outlier. */
    private static final int CONFIRMING_POINT_COUNT = 3;

    private static final int MIN_BASE_POINT_COUNT_WITHOUT_FORKS = 5;

    /** A shorter series without forks may not have had its first outlier, which is assumed to be up to 2×. */
    private static final int MIN_POINT_COUNT_FOR_OUTLIERS = 20;

    /** Noise on shared runners persists for several results, so averaging leaves this fraction of its variance. */
    private static final double PERSISTENT_VARIANCE_FRACTION = 0.5;

    SeriesTrend judgeRow(SeriesFit fit) {
        Series series = fit.series();
        // As in a comparison, a run without -prof gc has lost no row.
        boolean optional =
                series.metric().equals(MetricSpec.BYTES) && !gate.metrics().contains(MetricSpec.BYTES);
        boolean accepted = history.isLatestComplete() && gate.allowsMissing(series.key(), series.metric());
        if (series.firstAbsentRun() == history.getRuns().size() - 1 && !optional && !accepted) {
            return new SeriesTrend(fit, Verdict.MISSING, Double.NaN);
        }
        // One suite of a data.js can lag behind the others, or have been retired.
        if (series.firstAbsentRun() != Series.PRESENT || series.getLastRun() < getWindowStart()) {
            return new SeriesTrend(fit, Verdict.REMOVED, Double.NaN);
        }
        return series.points().size() == 1 ? new SeriesTrend(fit, Verdict.ADDED, Double.NaN) : judgeSeries(fit);
    }

    SeriesTrend judgeSeries(SeriesFit fit) {
        List<Segment> segments = fit.segments();
        Segment last = segments.getLast();
        List<SeriesTrend> outcomes = new ArrayList<>();
        if (last.hasSlope() && isDriftContinuing(fit)) {
            // The first half of a drift stands for the level before it.
            double variance = last.slopeVariance() * Math.pow(last.lastRun() - last.firstRun(), 2);
            outcomes.add(compareLevels(fit, last.getLogCost(last.firstRun()), variance, last.pointCount() / 2));
        }
        // A level that is too short to judge against must not hide the one before it.
        boolean needsBase = false;
        for (int index = segments.size() - 1; index > 0; index--) {
            if (segments.get(index).firstRun() < getWindowStart() && !needsBase) {
                break;
            }
            Segment base = segments.get(index - 1);
            double variance = base.getVariance(base.lastRun()) + last.getVariance(last.lastRun());
            outcomes.add(compareLevels(fit, base.getLogCost(base.lastRun()), variance, base.pointCount()));
            needsBase = !isUsableBase(fit, base.pointCount());
        }
        return outcomes.stream()
                .filter(outcome -> outcome.verdict() != Verdict.UNCHANGED)
                .min(SeriesTrend.WORST_FIRST)
                .orElse(new SeriesTrend(fit, Verdict.UNCHANGED, fit.getLogCost(getWindowStart() - 1)));
    }

    private int getWindowStart() {
        return history.getRuns().size() - window;
    }

    /** A line also fits an old step or a drift that has ended, if the noise hides the difference. */
    private boolean isDriftContinuing(SeriesFit fit) {
        Segment last = fit.segments().getLast();
        List<Series.Point> points = fit.series().points();
        int count = Math.max(window + 1, last.pointCount() / 2);
        if (count >= last.pointCount()) {
            return true;
        }
        List<Series.Point> laterPoints = points.subList(points.size() - count, points.size());
        Segment later = new SegmentedRegression(laterPoints, fit.variance()).fitLine();
        return last.isSlopeSignificant(fit.criticalT()) && later.slope() / last.slope() > 0.5;
    }

    private static boolean isUsableBase(SeriesFit fit, int pointCount) {
        return fit.series().hasForks() || pointCount >= MIN_BASE_POINT_COUNT_WITHOUT_FORKS;
    }

    private SeriesTrend compareLevels(SeriesFit fit, double baseLogCost, double variance, int basePointCount) {
        Series series = fit.series();
        double logRatio = fit.getLogCost(series.getLastRun()) - baseLogCost;
        if (!gate.threshold().isReachedBy(logRatio)) {
            return new SeriesTrend(fit, Verdict.UNCHANGED, baseLogCost);
        }
        long movedPointCount = series.points().reversed().stream()
                .takeWhile(point -> (point.logCost() - baseLogCost) / logRatio > 0.5)
                .count();
        double persistentVariance = series.hasForks() ? 0 : PERSISTENT_VARIANCE_FRACTION * fit.variance();
        double margin = fit.criticalT() * Math.sqrt(variance + persistentVariance);
        if (Math.min(movedPointCount, basePointCount) < Math.min(window, CONFIRMING_POINT_COUNT)) {
            boolean outliersAreKnown = series.hasForks() || series.points().size() >= MIN_POINT_COUNT_FOR_OUTLIERS;
            margin += Math.max(maxOutlierLogRatio, outliersAreKnown ? 0 : Math.log(2));
        }
        if (Math.abs(logRatio) <= margin || !isUsableBase(fit, basePointCount)) {
            return new SeriesTrend(fit, Verdict.UNCLEAR, baseLogCost);
        }
        boolean worse = logRatio > 0 || series.scale().twoSided();
        return new SeriesTrend(fit, worse ? Verdict.REGRESSION : Verdict.IMPROVEMENT, baseLogCost);
    }
}
