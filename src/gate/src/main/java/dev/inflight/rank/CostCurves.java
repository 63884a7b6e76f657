package dev.inflight.rank;

import dev.inflight.page.Axis;
import dev.inflight.page.Block;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Gatherers;

/** Charts of cost against a size, with a line for each contender. */
final class CostCurves {
    /** A chart has this many colours. More lines are divided among several charts. */
    private static final int MAX_LINE_COUNT = 10;

    private CostCurves() {}

    static List<Block> createCharts(BenchmarkGroup group, String size) {
        List<Row> rows = group.getRows().stream()
                .filter(row -> row.defect() == null && Double.isFinite(BenchmarkGroup.getSize(row, size)))
                .toList();
        Function<Row, String> getWorkload = row -> group.getWorkload(row, size);
        Function<Row, String> getName = row -> (group.getContender(row) + " " + getWorkload.apply(row)).strip();
        boolean fitsOneChart = Rankings.groupBy(rows, getName).size() <= MAX_LINE_COUNT;
        List<Block> charts = new ArrayList<>();
        Rankings.groupBy(rows, row -> fitsOneChart ? "" : getWorkload.apply(row))
                .forEach((workload, workloadRows) -> {
                    String title = "Cost against " + size + (workload.isEmpty() ? "" : " (" + workload + ")");
                    Rankings.groupBy(workloadRows, fitsOneChart ? getName : group::getContender).entrySet().stream()
                            .gather(Gatherers.windowFixed(MAX_LINE_COUNT))
                            .filter(lines -> lines.stream()
                                    .anyMatch(line -> line.getValue().size() > 1))
                            .forEach(lines -> charts.add(
                                    createChart(title, lines, size, ScoreUnit.chooseShortest(workloadRows, false))));
                });
        return charts;
    }

    private static Block createChart(
            String title, List<Map.Entry<String, List<Row>>> rowsByLine, String size, ScoreUnit unit) {
        Map<String, NavigableMap<Double, Double>> lines = new LinkedHashMap<>();
        for (Map.Entry<String, List<Row>> line : rowsByLine) {
            for (Row row : line.getValue()) {
                lines.computeIfAbsent(line.getKey(), _ -> new TreeMap<>())
                        .put(BenchmarkGroup.getSize(row, size), unit.convertScore(row.primary()));
            }
        }
        Axis cost = new Axis(unit.name() + "; " + unit.describeDirection(), Axis.Scale.FITTING);
        return new Block.Lines(title, new Axis(size, Axis.Scale.FITTING), cost, lines);
    }
}
