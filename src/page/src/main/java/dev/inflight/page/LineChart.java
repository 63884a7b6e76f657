package dev.inflight.page;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Lays out {@link Block.Lines}. Line names and marker labels stay outside the SVG, where they can wrap, and lines differ
 * in their dash patterns, so that none depends on colour.
 */
final class LineChart {
    // In the coordinates of the viewBox in lines.html.mustache.
    private static final double WIDTH = 344;
    private static final double MIN_LEFT = 46;
    private static final double RIGHT = 322;
    private static final double BOTTOM = 190;
    /** The width of a digit at the template's font size, in a wide font. */
    private static final double CHAR_WIDTH = 7.7;

    private static final int COLOUR_COUNT = 10;
    /** Their count is coprime with {@link #COLOUR_COUNT}, so 70 lines have distinct styles. */
    private static final List<String> DASH_PATTERNS =
            List.of("none", "7 3", "2 3", "9 3 2 3", "4 4", "12 3", "7 2 2 2 2 2");
    /** A line with more points than this is drawn without dots. */
    private static final int MAX_DOT_COUNT = 16;

    private static final int MAX_LABEL_LENGTH = 12;
    private static final Pattern EXCESS = Pattern.compile("(?s)^(.{" + (MAX_LABEL_LENGTH - 1) + "}).{2,}");
    private static final Pattern FIRST_WORD = Pattern.compile("^[^-_./\\\\]*[-_./\\\\]");
    private static final Pattern LAST_WORD = Pattern.compile("[-_./\\\\][^-_./\\\\]*$");

    private record Point(double x, double y) {}

    /** @param labelPosition differs from {@code position} where a centred label would be clipped */
    private record Tick(double position, double labelPosition, String text) {
        boolean overlaps(Tick next) {
            return next.labelPosition - labelPosition < CHAR_WIDTH * ((text.length() + next.text.length()) / 2.0 + 1);
        }
    }

    private record MarkerView(double position, int number, boolean showsNumber, String label) {}

    private record LineView(String name, int colour, String dashes, String points, List<Point> dots) {}

    private final Block.Lines chart;
    private final Map<String, List<Point>> pointsByLine;
    private final double[] xValues;
    private final AxisScale xScale;
    private final AxisScale yScale;
    private final double left;
    private final double top;

    private LineChart(Block.Lines chart, Map<String, List<Point>> pointsByLine) {
        this.chart = chart;
        this.pointsByLine = pointsByLine;
        List<Point> points =
                pointsByLine.values().stream().flatMap(List::stream).toList();
        xValues = points.stream().mapToDouble(Point::x).sorted().distinct().toArray();
        yScale = AxisScale.fit(chart.y(), points.stream().mapToDouble(Point::y).toArray());
        // Every label and marker is in range, even where no line has a point.
        DoubleStream labelRange = chart.x().labels().isEmpty()
                ? DoubleStream.empty()
                : DoubleStream.of(chart.x().labels().size() - 1);
        DoubleStream markerValues =
                chart.markers().stream().mapToDouble(Block.Marker::x).filter(chart.x()::canPlot);
        double[] xRange = DoubleStream.concat(Arrays.stream(xValues), DoubleStream.concat(labelRange, markerValues))
                .toArray();
        // Under a logarithmic y axis, a linear x axis would bend a proportional cost into a curve.
        xScale = yScale.logarithmic() ? AxisScale.fit(chart.x(), 2, xRange) : AxisScale.fit(chart.x(), xRange);
        int maxLabelLength = yScale.getTicks().stream()
                .mapToInt(tick -> AxisScale.formatTick(tick).length())
                .max()
                .orElse(0);
        left = Math.max(MIN_LEFT, 7 + CHAR_WIDTH * maxLabelLength);
        top = chart.markers().isEmpty() ? 10 : 20;
    }

    /** The template's values, or empty if the chart has no point to plot. */
    static Optional<Map<String, ?>> createView(Block.Lines chart) {
        Map<String, List<Point>> pointsByLine = new LinkedHashMap<>();
        chart.lines()
                .forEach((name, line) -> pointsByLine.put(
                        name,
                        line.entrySet().stream()
                                .map(entry -> new Point(entry.getKey(), entry.getValue()))
                                .filter(point -> chart.x().canPlot(point.x())
                                        && chart.y().canPlot(point.y()))
                                .toList()));
        pointsByLine.values().removeIf(List::isEmpty);
        return pointsByLine.isEmpty() ? Optional.empty() : Optional.of(new LineChart(chart, pointsByLine).createView());
    }

    private Map<String, ?> createView() {
        List<LineView> lines = new ArrayList<>();
        pointsByLine.forEach((name, points) -> lines.add(createLine(name, lines.size(), points)));
        return Map.ofEntries(
                Map.entry("title", chart.title()),
                Map.entry("id", Html.getAnchorId(chart.anchor())),
                Map.entry("left", left),
                Map.entry("top", top),
                Map.entry("xName", chart.x().name() + xScale.describeScale()),
                Map.entry("yName", chart.y().name() + yScale.describeScale()),
                Map.entry("xTicks", createXTicks()),
                Map.entry("yTicks", createYTicks()),
                Map.entry("hasTextLabels", !chart.x().labels().isEmpty()),
                Map.entry("markers", createMarkers()),
                Map.entry("hasMarkers", !chart.markers().isEmpty()),
                Map.entry("lines", lines));
    }

    private double getX(double value) {
        return left + (RIGHT - left) * xScale.getPosition(value);
    }

    private double getY(double value) {
        return BOTTOM + (top - BOTTOM) * yScale.getPosition(value);
    }

    private List<Tick> createYTicks() {
        return yScale.getTicks().stream()
                .map(value -> new Tick(getY(value), left - 6, AxisScale.formatTick(value)))
                .toList();
    }

    /** The text labels; or the measured values, if all their labels fit; or round values. */
    private List<Tick> createXTicks() {
        List<String> labels = shortenLabels(chart.x().labels());
        if (!labels.isEmpty()) {
            return removeOverlaps(IntStream.range(0, labels.size())
                    .mapToObj(index -> createXTick(index, labels.get(index)))
                    .toList());
        }
        List<Tick> measured = Arrays.stream(xValues)
                .mapToObj(value -> createXTick(value, AxisScale.formatTick(value)))
                .toList();
        return removeOverlaps(measured).size() == measured.size()
                ? measured
                : removeOverlaps(xScale.getTicks().stream()
                        .map(value -> createXTick(value, AxisScale.formatTick(value)))
                        .toList());
    }

    private Tick createXTick(double value, String text) {
        double halfWidth = CHAR_WIDTH * text.length() / 2;
        return new Tick(getX(value), Math.clamp(getX(value), halfWidth, WIDTH - halfWidth), text);
    }

    /** Keeps the last tick, which in a history is the latest commit. */
    private static List<Tick> removeOverlaps(List<Tick> ticks) {
        List<Tick> kept = new ArrayList<>();
        for (Tick tick : ticks.reversed()) {
            if (kept.isEmpty() || !tick.overlaps(kept.getLast())) {
                kept.add(tick);
            }
        }
        return kept.reversed();
    }

    /** Where labels are too long, drops the words that all end with, then those that all start with, then the end. */
    private static List<String> shortenLabels(List<String> labels) {
        List<String> shortened = labels;
        for (Pattern word : List.of(LAST_WORD, FIRST_WORD)) {
            while (shortened.stream().anyMatch(label -> label.length() > MAX_LABEL_LENGTH)
                    && isShared(word, shortened)) {
                shortened = shortened.stream()
                        .map(label -> word.matcher(label).replaceFirst(""))
                        .toList();
            }
        }
        return shortened.stream()
                .map(label -> EXCESS.matcher(label).replaceFirst("$1…"))
                .toList();
    }

    private static boolean isShared(Pattern word, List<String> labels) {
        Matcher first = word.matcher(labels.getFirst());
        return first.find()
                && labels.stream()
                        .map(word::matcher)
                        .allMatch(other -> other.find() && other.group().equals(first.group()));
    }

    /** Numbered from the left. Markers at one x share a number. */
    private List<MarkerView> createMarkers() {
        Map<Double, String> labelsByX = chart.markers().stream()
                .filter(marker -> chart.x().canPlot(marker.x()))
                .collect(Collectors.groupingBy(
                        Block.Marker::x,
                        TreeMap::new,
                        Collectors.mapping(Block.Marker::label, Collectors.joining("; "))));
        List<MarkerView> markers = new ArrayList<>();
        double lastNumberPosition = Double.NEGATIVE_INFINITY;
        for (Map.Entry<Double, String> entry : labelsByX.entrySet()) {
            double position = getX(entry.getKey());
            int number = markers.size() + 1;
            boolean showsNumber = position - lastNumberPosition
                    > CHAR_WIDTH * (Integer.toString(number).length() + 0.5);
            lastNumberPosition = showsNumber ? position : lastNumberPosition;
            markers.add(new MarkerView(position, number, showsNumber, entry.getValue()));
        }
        return markers;
    }

    private LineView createLine(String name, int lineIndex, List<Point> values) {
        List<Point> points = values.stream()
                .map(value -> new Point(getX(value.x()), getY(value.y())))
                .toList();
        String path = points.stream()
                .map(point -> Numbers.formatCoordinate(point.x()) + "," + Numbers.formatCoordinate(point.y()))
                .collect(Collectors.joining(" "));
        return new LineView(
                name,
                lineIndex % COLOUR_COUNT,
                DASH_PATTERNS.get(lineIndex % DASH_PATTERNS.size()),
                path,
                points.size() > MAX_DOT_COUNT ? List.of() : points);
    }
}
