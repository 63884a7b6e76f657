package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.Key;
import java.util.List;

/**
 * One metric of one row, in the results that have it, oldest first.
 *
 * @param hasForks whether its latest result has a score for each of several forks
 */
record Series(Key key, MetricSpec metric, CostScale scale, List<Point> points, boolean hasForks, Presence presence) {
    /** Whether the latest result has the series. */
    enum Presence {
        PRESENT,
        /** The readable result before it had the series. */
        LOST,
        ABSENT
    }

    /**
     * One measurement.
     *
     * @param runIndex the index of its result in the history
     * @param variance of {@code logCost}, estimated from the forks; 0 if unknown
     * @param modeOffset what {@link Bimodality} has added to the measured log cost
     */
    record Point(int runIndex, double logCost, double variance, double modeOffset) {}

    Series withPoints(List<Point> newPoints) {
        return new Series(key, metric, scale, newPoints, hasForks, presence);
    }

    /** The higher level of a bimodal series over the lower; 1 for any other. */
    double getModeRatio() {
        return Math.exp(points.stream().mapToDouble(Point::modeOffset).max().orElse(0));
    }
}
