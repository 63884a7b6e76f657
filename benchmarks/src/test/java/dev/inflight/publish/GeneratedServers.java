package dev.inflight.publish;

import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.page.Templates;
import dev.inflight.rank.Rankings;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each limiter's distribution over the generated servers, from a table with one line per server and limiter. */
record GeneratedServers(List<LimiterSummary> limiters) {
    private static final double MAX_PERCENT_THROTTLED = 10;
    private static final double AXIS_MIN_RATIO = 0.8;
    private static final double AXIS_MAX_RATIO = 100;
    private static final int AXIS_LEFT = 12;
    private static final int AXIS_WIDTH = 400;
    private static final int FIRST_ROW_Y = 128;
    private static final int ROW_HEIGHT = 42;

    /** {@code timeRatios} is sorted, and is infinite for a job that failed. */
    record LimiterSummary(String label, List<Double> timeRatios, double withinBoundFraction) {
        /** By the nearest rank, since interpolation is undefined beside an infinite value. */
        double getQuantile(double fraction) {
            return timeRatios.get((int) Math.ceil(fraction * timeRatios.size()) - 1);
        }

        String formatQuantile(double fraction) {
            return Double.isFinite(getQuantile(fraction))
                    ? Numbers.formatFigure(getQuantile(fraction)) + "×"
                    : "failed";
        }

        String formatWithinBound() {
            return Numbers.formatInteger(100 * withinBoundFraction) + "%";
        }
    }

    static GeneratedServers of(Block.Table table) {
        int limiterColumn = table.header().indexOf("limiter");
        int timeColumn = table.header().indexOf("timeRatio");
        int throttledColumn = table.header().indexOf("percentThrottled");
        return new GeneratedServers(Rankings.groupBy(table.rows(), line -> line.get(limiterColumn)).entrySet().stream()
                .map(group -> new LimiterSummary(
                        group.getKey(),
                        group.getValue().stream()
                                .map(line -> Double.valueOf(line.get(timeColumn)))
                                .sorted()
                                .toList(),
                        group.getValue().stream()
                                .mapToDouble(line ->
                                        Double.parseDouble(line.get(throttledColumn)) <= MAX_PERCENT_THROTTLED ? 1 : 0)
                                .average()
                                .orElseThrow()))
                .sorted(Comparator.comparingDouble(limiter -> limiter.getQuantile(0.95)))
                .toList());
    }

    Block describeAdaptiveLimit() {
        LimiterSummary adaptive = limiters.stream()
                .filter(limiter -> limiter.label().contains("adaptive"))
                .findFirst()
                .orElseThrow();
        return new Block.Paragraph(
                "The adaptive limit's median is %s, its 95th percentile %s and its worst %s. On %s of the servers, at most %s%% of its calls are rejected."
                        .formatted(
                                adaptive.formatQuantile(0.5),
                                adaptive.formatQuantile(0.95),
                                adaptive.formatQuantile(1),
                                adaptive.formatWithinBound(),
                                Numbers.formatInteger(MAX_PERCENT_THROTTLED)));
    }

    String renderChart() {
        int bottom = FIRST_ROW_Y + ROW_HEIGHT * limiters.size() - 14;
        return Templates.fill(
                GeneratedServers.class,
                "generated-servers.svg",
                Map.of(
                        "height", bottom + 10,
                        "bottom", bottom,
                        "serverCount", limiters.getFirst().timeRatios().size(),
                        "ticks",
                                Stream.of(1, 2, 5, 10, 20, 50, 100)
                                        .map(ratio -> Map.of(
                                                "x",
                                                getX(ratio),
                                                "label",
                                                ratio + (ratio == AXIS_MAX_RATIO ? "×+" : "×")))
                                        .toList(),
                        "limiters",
                                IntStream.range(0, limiters.size())
                                        .mapToObj(this::createRowView)
                                        .toList()));
    }

    private Map<String, Object> createRowView(int index) {
        LimiterSummary limiter = limiters.get(index);
        return Map.of(
                "y", FIRST_ROW_Y + ROW_HEIGHT * index,
                "label", limiter.label(),
                "summary",
                        "p95 %s; ≤%s%% rejected: %s"
                                .formatted(
                                        limiter.formatQuantile(0.95),
                                        Numbers.formatInteger(MAX_PERCENT_THROTTLED),
                                        limiter.formatWithinBound()),
                "medianX", getX(limiter.getQuantile(0.5)),
                "p95X", getX(limiter.getQuantile(0.95)),
                "maxX", getX(limiter.getQuantile(1)));
    }

    private static double getX(double ratio) {
        double clamped = Math.clamp(ratio, AXIS_MIN_RATIO, AXIS_MAX_RATIO);
        return AXIS_LEFT + AXIS_WIDTH * Math.log(clamped / AXIS_MIN_RATIO) / Math.log(AXIS_MAX_RATIO / AXIS_MIN_RATIO);
    }
}
