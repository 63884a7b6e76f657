package dev.inflight.trend;

import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Simulated histories, whose commits are c0, c1 and so on. */
final class Histories {
    interface CostModel {
        /** NaN omits the row from that result. */
        double getCost(int runIndex, int rowIndex);
    }

    private Histories() {}

    /** The forks of a row agree closely, so that they reveal nothing of the noise between runs. */
    static Trend analyzeHistory(int runCount, int rowCount, CostModel model) {
        return analyzeHistory(runCount, rowCount, true, model);
    }

    static Trend analyzeHistory(int runCount, int rowCount, boolean hasForks, CostModel model) {
        History history = new History(List.of());
        for (int run = 0; run < runCount; run++) {
            List<Row> rows = new ArrayList<>();
            for (int row = 0; row < rowCount; row++) {
                double cost = model.getCost(run, row);
                if (!Double.isNaN(cost)) {
                    Metric metric = new Metric(
                            cost, "ns/op", hasForks ? List.of(cost / 1.001, cost, cost * 1.001) : List.of(cost));
                    rows.add(new Row(
                            new Key("a.B.m" + row, "avgt", 1, new TreeMap<>()), metric, Map.of(), Map.of(), null));
                }
            }
            history.addResults(new JmhResults("c" + run + ".json", false, rows, List.of()), "c" + run);
        }
        return Trend.analyze(history, Fixtures.createGate(5), Trend.DEFAULT_WINDOW);
    }
}
