package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.Key;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The geometric mean of the rows' costs, relative to the first result. It is chain-linked: each row contributes its
 * change since its previous result, so a row that is added, or is absent from some results, does not move it.
 */
final class SuiteIndex {
    private static final Key KEY = new Key("geometric mean", "", 1, Collections.emptySortedMap());
    private static final CostScale SCALE = new CostScale("relative cost", false, 0, false);

    private SuiteIndex() {}

    static Series computeSeries(List<Series> rows, int runCount) {
        List<Series.Point> points = new ArrayList<>();
        double[] logIndexes = new double[runCount];
        int[] cursors = new int[rows.size()];
        for (int run = 0; run < runCount; run++) {
            double sum = 0;
            int linkedCount = 0;
            double varianceSum = 0;
            int rowCount = 0;
            for (int row = 0; row < rows.size(); row++) {
                List<Series.Point> rowPoints = rows.get(row).points();
                int cursor = cursors[row];
                if (cursor == rowPoints.size() || rowPoints.get(cursor).runIndex() != run) {
                    continue;
                }
                rowCount++;
                varianceSum += rowPoints.get(cursor).variance();
                cursors[row]++;
                if (cursor > 0) {
                    Series.Point previous = rowPoints.get(cursor - 1);
                    sum += logIndexes[previous.runIndex()]
                            + rowPoints.get(cursor).logCost()
                            - previous.logCost();
                    linkedCount++;
                }
            }
            double previousLogIndex = run == 0 ? 0 : logIndexes[run - 1];
            logIndexes[run] = linkedCount == 0 ? previousLogIndex : sum / linkedCount;
            if (rowCount > 0) {
                points.add(new Series.Point(run, logIndexes[run], varianceSum / rowCount / rowCount, 0));
            }
        }
        if (points.isEmpty()) {
            points.add(new Series.Point(0, 0, 0, 0));
        }
        boolean hasForks = rows.stream().allMatch(Series::hasForks);
        return new Series(KEY, MetricSpec.PRIMARY, SCALE, points, hasForks, Series.Presence.PRESENT);
    }
}
