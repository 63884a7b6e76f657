package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.page.Axis;
import dev.inflight.page.Block;
import dev.inflight.rank.Rankings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Charts of the score against each numeric parameter that varies while the others are constant. */
final class ParameterCharts {
    /** A table shows two points as well as a chart does. */
    private static final int MIN_POINT_COUNT = 3;

    private ParameterCharts() {}

    /** {@code scenarios} are of one benchmark. */
    static List<Block> createCharts(List<Scenario> scenarios) {
        List<ResultRow> rows = scenarios.stream()
                // A peer would lie on the line of the strategy whose schedule it has.
                .flatMap(scenario -> scenario.rows().stream()
                        .filter(row -> !scenario.isStrategyRanking()
                                || (row.isGeneralPurpose() && !row.matchesContender(Contender::isPeer))))
                .toList();
        return rows.stream()
                .flatMap(row -> row.benchmarkCase().params().keySet().stream())
                .distinct()
                .flatMap(parameter -> createCharts(parameter, rows).stream())
                .toList();
    }

    private static List<Block> createCharts(String parameter, List<ResultRow> rows) {
        List<ResultRow> numericRows = rows.stream()
                .filter(row -> Double.isFinite(row.getCountParam(parameter)))
                .toList();
        List<Block> charts = new ArrayList<>();
        Rankings.groupBy(numericRows, row -> row.formatConditions(name -> !name.equals(parameter)))
                .forEach((conditions, series) -> {
                    Map<String, NavigableMap<Double, Double>> lines = createLines(parameter, series);
                    if (!lines.isEmpty()) {
                        charts.add(new Block.Lines(
                                "By " + parameter + ": " + conditions,
                                new Axis(parameter, Axis.Scale.LOGARITHMIC),
                                new Axis(series.getFirst().getScoreUnit(), Axis.Scale.LOGARITHMIC),
                                lines));
                    }
                });
        return charts;
    }

    /** Sorted by label, so that a contender keeps its colour. The pool is first, and has the colour of its bars. */
    private static Map<String, NavigableMap<Double, Double>> createLines(String parameter, List<ResultRow> series) {
        Map<String, NavigableMap<Double, Double>> lines =
                new TreeMap<>(Comparator.comparing((String label) -> !label.equals(Contender.POOL.getLabel()))
                        .thenComparing(String.CASE_INSENSITIVE_ORDER));
        series.forEach(row -> lines.computeIfAbsent(row.getLabel(), _ -> new TreeMap<>())
                .put(row.getCountParam(parameter), row.getScore()));
        lines.values().removeIf(line -> line.size() < MIN_POINT_COUNT);
        return lines;
    }
}
