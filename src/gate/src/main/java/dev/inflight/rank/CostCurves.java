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
import java.util.stream.IntStream;

/** Charts of cost against a size, with a line for each contender. */
final class CostCurves {
    /** A chart has this many colours. More lines are divided evenly among several charts. */
    private static final int MAX_LINE_COUNT = 10;

    private CostCurves() {}

    static List<Block> createCharts(BenchmarkGroup group, String sizeParameter) {
        List<Row> rows = group.getRows().stream()
                .filter(row -> row.defect() == null && Double.isFinite(BenchmarkGroup.getSize(row, sizeParameter)))
                .toList();
        Function<Row, String> getFullName =
                row -> BenchmarkGroup.joinWords(group.getContender(row), group.getWorkloadExcept(row, sizeParameter));
        if (Rankings.groupBy(rows, getFullName).size() <= MAX_LINE_COUNT) {
            return createCharts("", sizeParameter, rows, getFullName);
        }
        List<Block> charts = new ArrayList<>();
        Rankings.groupBy(rows, row -> group.getWorkloadExcept(row, sizeParameter))
                .forEach((workload, workloadRows) ->
                        charts.addAll(createCharts(workload, sizeParameter, workloadRows, group::getContender)));
        return charts;
    }

    private static List<Block> createCharts(
            String workload, String sizeParameter, List<Row> rows, Function<Row, String> getLineName) {
        if (rows.isEmpty()) {
            return List.of();
        }
        ScoreUnit unit = ScoreUnit.chooseTimeUnit(rows);
        Map<String, List<Row>> rowsByLine = Rankings.groupBy(rows, getLineName);
        int chartCount = Math.ceilDiv(rowsByLine.size(), MAX_LINE_COUNT);
        List<Map<String, NavigableMap<Double, Double>>> charts = rowsByLine.entrySet().stream()
                .gather(Gatherers.windowFixed(Math.ceilDiv(rowsByLine.size(), chartCount)))
                .filter(lines -> lines.stream().anyMatch(line -> line.getValue().size() > 1))
                .map(lines -> createLines(lines, sizeParameter, unit))
                .toList();
        String title = "Cost against " + sizeParameter + (workload.isEmpty() ? "" : " (" + workload + ")");
        return IntStream.range(0, charts.size())
                .<Block>mapToObj(index -> new Block.Lines(
                        title + (charts.size() == 1 ? "" : ", part " + (index + 1) + " of " + charts.size()),
                        Axis.ofFittingScale(sizeParameter),
                        Axis.ofFittingScale(unit.name() + "; lower is better"),
                        charts.get(index)))
                .toList();
    }

    private static Map<String, NavigableMap<Double, Double>> createLines(
            List<Map.Entry<String, List<Row>>> rowsByLine, String sizeParameter, ScoreUnit unit) {
        Map<String, NavigableMap<Double, Double>> lines = new LinkedHashMap<>();
        for (Map.Entry<String, List<Row>> line : rowsByLine) {
            NavigableMap<Double, Double> costsBySize = new TreeMap<>();
            line.getValue()
                    .forEach(row -> costsBySize.put(
                            BenchmarkGroup.getSize(row, sizeParameter), unit.convertScore(row.primary())));
            lines.put(line.getKey(), costsBySize);
        }
        return lines;
    }
}
