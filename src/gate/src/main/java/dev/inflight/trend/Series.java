package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.Key;
import java.util.List;

/**
 * One metric of one row, in the results that have it, oldest first.
 *
 * @param hasForks whether its latest result has a score for each of several forks
 * @param firstAbsentRun the index of the first readable result after its last point, or {@link #PRESENT}
 */
record Series(Key key, MetricSpec metric, CostScale scale, List<Point> points, boolean hasForks, int firstAbsentRun) {
    static final int PRESENT = -1;

    /**
     * One measurement.
     *
     * @param runIndex the index of its result in the history
     * @param variance of {@code logCost}, estimated from the forks; 0 if unknown
     * @param modeOffset what {@link Bimodality} has added to the measured log cost
     */
    record Point(int runIndex, double logCost, double variance, double modeOffset) {}

    Series withPoints(List<Point> newPoints) {
        return new Series(key, metric, scale, newPoints, hasForks, firstAbsentRun);
    }

    int getLastRun() {
        return points.getLast().runIndex();
    }

    /** The higher level of a bimodal series over the lower; 1 for any other. */
    double getModeRatio() {
        return Math.exp(points.stream().mapToDouble(Point::modeOffset).max().orElse(0));
    }
}
