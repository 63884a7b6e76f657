package dev.inflight.planner;

import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.page.Json;
import dev.inflight.page.Numbers;
import dev.inflight.page.Text;
import dev.inflight.simulation.Timeline;
import java.math.BigDecimal;
import java.util.List;

/** Calls in flight over time, per strategy, on one time axis. */
public record TimelineView(List<Timeline> timelines, int limit) {
    private static final String LEVELS = " ▁▂▃▄▅▆▇█";
    private static final int COLUMN_COUNT = 50;

    record TimelineJson(List<StrategyStarts> strategies) {}

    record StrategyStarts(String strategy, BigDecimal makespanMillis, int peak, List<BigDecimal> startsMillis) {}

    public String renderText() {
        List<List<String>> rows = timelines.stream()
                .map(timeline -> List.of(
                        timeline.contender().getId(),
                        Numbers.formatDuration(timeline.makespanNanos() / 1e9),
                        String.valueOf(timeline.peak()),
                        renderSparkline(timeline)))
                .toList();
        String axis = "in flight, from 0 to " + Numbers.formatDuration(getSpanNanos() / 1e9);
        return Text.render(List.of(
                new Block.Paragraph(getTitle()),
                new Block.Table(List.of("strategy", "time", "peak", axis), rows),
                new Block.Paragraph("A full block is the limit, ^ is above it, and > marks a truncated line.")));
    }

    public String renderJson() {
        return Json.render(new TimelineJson(timelines.stream()
                .map(timeline -> new StrategyStarts(
                        timeline.contender().getId(),
                        toMillis(timeline.makespanNanos()),
                        timeline.peak(),
                        timeline.calls().stream()
                                .map(call -> toMillis(call.startNanos()))
                                .toList()))
                .toList()));
    }

    public String toSvg() {
        return new TimelinePicture(timelines, limit, getSlotCount(), getSpanNanos()).renderSvg(getTitle());
    }

    private String getTitle() {
        return Numbers.formatCount(timelines.get(0).calls().size(), "call") + ", at most "
                + Numbers.formatInteger(limit) + " at once";
    }

    /** Excludes sequential, which would compress the other timelines; it is truncated instead. */
    private long getSpanNanos() {
        return timelines.stream()
                .filter(timeline -> timeline.contender() != Contender.SEQUENTIAL)
                .map(Timeline::makespanNanos)
                .reduce(1L, Math::max);
    }

    /** A limit above the number of operations can never be reached. */
    private int getSlotCount() {
        return Math.min(limit, timelines.get(0).calls().size());
    }

    private String renderSparkline(Timeline timeline) {
        StringBuilder line = new StringBuilder();
        double width = (double) getSpanNanos() / COLUMN_COUNT;
        for (int column = 0; column < COLUMN_COUNT; column++) {
            double middle = (column + 0.5) * width;
            long inFlight = timeline.calls().stream()
                    .filter(call -> call.startNanos() <= middle && middle < call.endNanos())
                    .count();
            int level = (int) Math.max(Math.min(1, inFlight), (LEVELS.length() - 1) * inFlight / getSlotCount());
            line.append(inFlight > limit ? '^' : LEVELS.charAt(level));
        }
        return line + (timeline.makespanNanos() > getSpanNanos() ? ">" : "");
    }

    /** Without trailing zeros: 9000, not 9000.0. */
    private static BigDecimal toMillis(long nanos) {
        return new BigDecimal(BigDecimal.valueOf(nanos, 6).stripTrailingZeros().toPlainString());
    }
}
