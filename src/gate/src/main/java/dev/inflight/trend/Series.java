package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.Key;
import java.util.List;

/** One metric of one row, in the results that have it, oldest first. */
record Series(Key key, MetricSpec metric, CostScale scale, List<Point> points) {
    /**
     * One measurement.
     *
     * @param runIndex the index of its result in the history
     * @param variance of {@code logCost}, estimated from the forks; 0 if unknown
     */
    record Point(int runIndex, double logCost, double variance) {}
}
