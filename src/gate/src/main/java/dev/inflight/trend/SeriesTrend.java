package dev.inflight.trend;

import dev.inflight.gate.Verdict;
import java.util.List;

/**
 * The analysis of one series.
 *
 * @param changes in the order of the results
 */
record SeriesTrend(Series series, List<Segment> segments, List<Change> changes, Verdict verdict) {
    double getFirstLogCost() {
        return segments.getFirst().getLogCost(segments.getFirst().firstRun());
    }

    double getLatestLogCost() {
        return segments.getLast().getLogCost(segments.getLast().lastRun());
    }

    /** The latest level over the first; NaN for a single point. */
    double getRatio() {
        return series.points().size() < 2 ? Double.NaN : Math.exp(getLatestLogCost() - getFirstLogCost());
    }
}
