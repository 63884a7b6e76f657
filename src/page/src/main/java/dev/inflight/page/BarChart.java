package dev.inflight.page;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Lays out {@link Block.Bars}, in percent of the width. */
final class BarChart {
    /** The longest bar is truncated only if it is more than this many times the shortest. */
    private static final int MAX_UNTRUNCATED_RATIO = 10;

    private BarChart() {}

    static Map<String, ?> createView(Block.Bars chart) {
        double axisMax = getAxisMax(chart);
        return Map.of(
                "caption", chart.header().get(1),
                "whiskers", chart.bars().stream().anyMatch(bar -> hasWhisker(bar, axisMax)),
                "anyTruncated", chart.bars().stream().anyMatch(bar -> bar.value() > axisMax),
                "emphasis", chart.bars().stream().anyMatch(Block.Bar::emphasized) ? chart.emphasis() : "",
                "marked", Double.isFinite(chart.mark()),
                "mark", toPercent(chart.mark(), axisMax),
                "bars",
                        IntStream.range(0, chart.bars().size())
                                .mapToObj(index -> createBar(chart, index, axisMax))
                                .toList());
    }

    /** The value at full width. A single outlier is truncated if it would make other bars too short to compare. */
    private static double getAxisMax(Block.Bars chart) {
        double[] values = chart.bars().stream()
                .mapToDouble(Block.Bar::value)
                .filter(value -> Double.isFinite(value) && value > 0)
                .sorted()
                .toArray();
        int last = values.length - 1;
        if (last < 0) {
            return 1;
        }
        boolean truncated = !chart.higherIsBetter()
                && last >= 3
                && values[last] > 3 * values[last - 1]
                && values[last] > MAX_UNTRUNCATED_RATIO * values[0];
        return truncated ? 1.25 * values[last - 1] : 1.05 * values[last];
    }

    private static Map<String, ?> createBar(Block.Bars chart, int index, double axisMax) {
        Block.Bar bar = chart.bars().get(index);
        double low = toPercent(bar.value() - bar.margin(), axisMax);
        Map<String, Object> view = new HashMap<>();
        view.put("group", chart.startsGroup(index) ? bar.group() : "");
        view.put("label", bar.cells().get(0));
        view.put("link", Html.getAnchorId(bar.link()));
        view.put("value", bar.cells().get(1));
        view.put("notes", formatNotes(chart.columns(), bar.cells()));
        view.put("emphasized", bar.emphasized());
        view.put("width", toPercent(bar.value(), axisMax));
        view.put("truncated", bar.value() > axisMax);
        view.put("interval", hasWhisker(bar, axisMax));
        view.put("below", bar.value() - bar.margin() < 0);
        view.put("beyond", bar.value() + bar.margin() > axisMax);
        view.put("low", low);
        view.put("span", toPercent(bar.value() + bar.margin(), axisMax) - low);
        return view;
    }

    private static List<String> formatNotes(List<Block.Column> columns, List<String> cells) {
        return IntStream.range(2, columns.size())
                .filter(column -> !cells.get(column).isEmpty())
                .mapToObj(column -> columns.get(column).formatCell(cells.get(column)))
                .toList();
    }

    private static boolean hasWhisker(Block.Bar bar, double axisMax) {
        return Double.isFinite(bar.margin()) && bar.value() <= axisMax;
    }

    private static double toPercent(double value, double axisMax) {
        return Math.max(0, Math.min(100, 100 * value / axisMax));
    }
}
