package dev.inflight.planner;

import dev.inflight.page.Numbers;
import dev.inflight.page.Templates;
import dev.inflight.page.Text;
import dev.inflight.simulation.Timeline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Timelines as an SVG: a panel per schedule, a row per slot and a bar per call. It fits a phone's width. */
final class TimelinePicture {
    private static final double WIDTH = 380;
    private static final double MARGIN = 12;
    private static final double PLOT_WIDTH = WIDTH - 2 * MARGIN;
    private static final double LINE_HEIGHT = 16;
    /** SVG does not wrap text. This many characters fit a line in a wide font. */
    private static final int TITLE_CHARS = 36;

    private static final int CAPTION_CHARS = 50;

    private record Line(double y, String text) {}

    private record Bar(double x, double y, double width, double height, boolean overLimit) {}

    private record Tick(double x, String text, String anchor) {}

    /** @param jobWidth the width of the idle background, which extends to the job's end */
    private record Panel(
            double top,
            String name,
            String time,
            boolean overLimit,
            List<Line> caption,
            double plotTop,
            double jobWidth,
            double slotsHeight,
            List<Bar> bars) {}

    private final List<Timeline> timelines;
    private final int limit;
    private final int slotCount;
    private final long spanNanos;

    /** Moves down as the picture is laid out. */
    private double y;

    TimelinePicture(List<Timeline> timelines, int limit, int slotCount, long spanNanos) {
        this.timelines = timelines;
        this.limit = limit;
        this.slotCount = slotCount;
        this.spanNanos = spanNanos;
    }

    String renderSvg(String title) {
        y = 8;
        List<Line> heading = layOutText(title, TITLE_CHARS, 19);
        y += 2;
        List<Line> legend = layOutText(
                "Each bar is one call, and time runs to the right. Each row is a slot of the limit, so grey is an"
                        + " idle slot.",
                CAPTION_CHARS,
                LINE_HEIGHT);
        List<Panel> panels = groupBySchedule().stream().map(this::createPanel).toList();
        double height = y + 34;
        return Templates.fill(
                TimelinePicture.class,
                "timeline.svg",
                Map.of(
                        "title", title,
                        "heading", heading,
                        "legend", legend,
                        "panels", panels,
                        "axis", y + 6,
                        "ticks", createTicks(),
                        "height", height,
                        "shownHeight", height * 1.1));
    }

    /** Strategies with the same schedule share a panel. The fastest are first, and those above the limit last. */
    private List<List<Timeline>> groupBySchedule() {
        Comparator<Timeline> order = Comparator.<Timeline, Boolean>comparing(timeline -> timeline.peak() > limit)
                .thenComparingLong(Timeline::makespanNanos)
                .thenComparing(Timeline::contender, Comparator.reverseOrder());
        return List.copyOf(timelines.stream()
                .sorted(order)
                .collect(Collectors.groupingBy(
                        timeline -> timeline.contender().getScheduling(), LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    private Panel createPanel(List<Timeline> group) {
        Timeline timeline = group.get(0);
        boolean overLimit = timeline.peak() > limit;
        y += 28;
        double top = y;
        List<Line> caption = layOutText(createCaption(timeline), CAPTION_CHARS, LINE_HEIGHT);
        int rowCount = Math.max(timeline.peak(), slotCount);
        double plotHeight = Math.min(8.0 * rowCount, rowCount > 5 ? 75 : 40);
        double plotTop = y + 7;
        y = plotTop + plotHeight;
        return new Panel(
                top,
                group.stream().map(member -> member.contender().getId()).collect(Collectors.joining(", ")),
                Numbers.formatDuration(timeline.makespanNanos() / 1e9),
                overLimit,
                caption,
                plotTop,
                getX(timeline.makespanNanos()) - MARGIN,
                plotHeight * slotCount / rowCount,
                createBars(timeline, plotHeight / rowCount));
    }

    private String createCaption(Timeline timeline) {
        String description = switch (timeline.contender()) {
            case POOL -> "Starts the next call as soon as any call ends.";
            case CHAIN -> "Each slot prefetches its next input.";
            case WINDOW -> "Waits for its oldest call, even if others end.";
            case BATCHES -> "Starts a group, then waits for its slowest call.";
            case SEQUENTIAL -> "Makes one call at a time.";
            case AWAIT_EACH, ALL_AT_ONCE -> "Starts every call at once.";
            default -> timeline.contender().getDescription();
        };
        if (timeline.peak() > limit) {
            return description + " With " + Numbers.formatInteger(timeline.peak())
                    + " in flight, it exceeds the limit (dashed).";
        }
        return timeline.makespanNanos() > spanNanos ? description + " The chart is truncated." : description;
    }

    private List<Line> layOutText(String text, int maxLength, double lineHeight) {
        List<Line> lines = new ArrayList<>();
        for (String line : Text.wrapLine(text, maxLength)) {
            y += lineHeight;
            lines.add(new Line(y, line));
        }
        return lines;
    }

    /** Each call takes the first free row, so an idle slot shows as a gap. */
    private List<Bar> createBars(Timeline timeline, double rowHeight) {
        long[] freeNanosByRow = new long[timeline.peak() + 1];
        List<Bar> bars = new ArrayList<>();
        for (Timeline.Call call : timeline.calls().stream()
                .filter(call -> call.startNanos() < spanNanos)
                .sorted(Comparator.comparingLong(Timeline.Call::startNanos))
                .toList()) {
            int row = 0;
            while (row < timeline.peak() && freeNanosByRow[row] > call.startNanos()) {
                row++;
            }
            freeNanosByRow[row] = call.endNanos();
            double width = getX(call.endNanos()) - getX(call.startNanos());
            bars.add(new Bar(
                    getX(call.startNanos()),
                    (row + 0.1) * rowHeight,
                    Math.max(0.85 * width, width - 1),
                    Math.max(0.4, 0.8 * rowHeight),
                    row >= limit));
        }
        return bars;
    }

    private List<Tick> createTicks() {
        List<String> symbols = List.of("ns", "µs", "ms", "s", "min", "h", "days");
        long[] sizes = {1, 1000, 1_000_000, 1_000_000_000, 60_000_000_000L, 3_600_000_000_000L, 86_400_000_000_000L};
        int unit = 0;
        while (unit + 1 < sizes.length && spanNanos >= 3 * sizes[unit + 1]) {
            unit++;
        }
        long length = spanNanos / sizes[unit];
        long step = (long) Math.max(1, Math.pow(10, Math.floor(Math.log10(length / 2.0))));
        step *= length / step >= 10 ? 5 : length / step > 4 ? 2 : 1;
        List<Tick> ticks = new ArrayList<>(List.of(new Tick(MARGIN, "0", "start")));
        for (long value = step; value <= length; value += step) {
            double x = getX(value * sizes[unit]);
            ticks.add(new Tick(
                    x,
                    Numbers.formatInteger((double) value) + " " + symbols.get(unit),
                    x > WIDTH - 32 ? "end" : "middle"));
        }
        return ticks;
    }

    private double getX(long nanos) {
        return MARGIN + PLOT_WIDTH * Math.min(nanos, spanNanos) / spanNanos;
    }
}
