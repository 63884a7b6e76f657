package dev.inflight.trend;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.MetricSpec;
import dev.inflight.result.Key;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/**
 * The geometric mean of the rows' costs, relative to the first result. It is chain-linked: each row contributes its
 * change since its previous result, so a row that is added, or is absent from some results, does not move it.
 */
final class SuiteIndex {
    static final Key KEY = new Key("geometric mean", "", 1, Collections.emptySortedMap());
    private static final CostScale SCALE = new CostScale("relative cost", false, 0, false);

    private SuiteIndex() {}

    /** Each of {@code rows} has at least two points. */
    static Series computeSeries(List<Series> rows, int runCount) {
        Map<Integer, List<List<Series.Point>>> linksByRun = rows.stream()
                .flatMap(row -> row.points().stream().gather(Gatherers.windowSliding(2)))
                .collect(Collectors.groupingBy(link -> link.getLast().runIndex(), TreeMap::new, Collectors.toList()));
        int firstRun = rows.stream()
                .mapToInt(row -> row.points().getFirst().runIndex())
                .reduce(runCount - 1, Math::min);
        List<Series.Point> points = new ArrayList<>(List.of(new Series.Point(firstRun, 0, 0, 0)));
        double[] logIndexes = new double[runCount];
        linksByRun.forEach((run, links) -> {
            double sum = 0;
            double varianceSum = 0;
            for (List<Series.Point> link : links) {
                Series.Point previous = link.getFirst();
                sum += logIndexes[previous.runIndex()] + link.getLast().logCost() - previous.logCost();
                varianceSum += link.getLast().variance();
            }
            Arrays.fill(logIndexes, run, runCount, sum / links.size());
            points.add(new Series.Point(run, logIndexes[run], varianceSum / links.size() / links.size(), 0));
        });
        boolean hasForks = rows.stream().allMatch(Series::hasForks);
        return new Series(KEY, MetricSpec.PRIMARY, SCALE, points, hasForks, Series.PRESENT);
    }
}
