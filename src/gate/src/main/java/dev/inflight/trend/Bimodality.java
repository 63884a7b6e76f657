package dev.inflight.trend;

import dev.inflight.gate.Threshold;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoublePredicate;
import org.jspecify.annotations.Nullable;

/** Two levels of log cost between which a series alternates, as two JIT modes or two kinds of runner cause. */
record Bimodality(double low, double high) {
    /** Shorter spans find levels that hold only since the last real change. */
    private static final List<Integer> SPANS = List.of(Integer.MAX_VALUE, 60, 20);

    private static final int MIN_POINT_COUNT = 12;
    private static final int MIN_SWITCH_COUNT = 5;
    /** Levels that last longer than this on average are regressions and their fixes. */
    private static final int MAX_MEAN_DURATION = 10;
    /** Of the points, within a quarter of the gap from a level. Normal noise has about 0.4. */
    private static final double MIN_CLUSTERED_FRACTION = 0.85;

    /** Moves the points on the lower level of a bimodal series to the higher one, so that switches are no changes. */
    static Series mergeLevels(Series series, Threshold threshold, int window) {
        double[] values =
                series.points().stream().mapToDouble(Series.Point::logCost).toArray();
        for (int span : SPANS) {
            // A regression within the window must not hide the levels before it.
            for (int end : List.of(values.length, Math.max(0, values.length - window))) {
                int start = Math.max(0, end - span);
                Bimodality levels = findLevels(Arrays.copyOfRange(values, start, end));
                if (levels != null
                        && threshold.isReachedBy(levels.high - levels.low)
                        && levels.isAlternating(values, start)) {
                    return series.withPoints(
                            series.points().stream().map(levels::raisePoint).toList());
                }
            }
        }
        return series;
    }

    /** The medians on each side of the middle between the deciles, if most values are near one. Sorts {@code values}. */
    private static @Nullable Bimodality findLevels(double[] values) {
        int count = values.length;
        if (count < MIN_POINT_COUNT) {
            return null;
        }
        Arrays.sort(values);
        double middle = (values[count / 10] + values[count - 1 - count / 10]) / 2;
        int lowCount =
                (int) Arrays.stream(values).filter(value -> value < middle).count();
        Bimodality levels = new Bimodality(values[lowCount / 2], values[(lowCount + count) / 2]);
        DoublePredicate isNearLevel = position -> Math.min(Math.abs(position), Math.abs(position - 1)) <= 0.25;
        long nearCount = Arrays.stream(values)
                .map(levels::getPosition)
                .filter(isNearLevel)
                .count();
        return nearCount >= MIN_CLUSTERED_FRACTION * count ? levels : null;
    }

    /** 0 at the lower level, and 1 at the higher. */
    private double getPosition(double value) {
        return (value - low) / (high - low);
    }

    /** A series that has stayed on the higher level for over twice as long as ever before has stepped. */
    private boolean isAlternating(double[] values, int start) {
        int switchCount = 0;
        int highDuration = 0;
        int maxHighDuration = 0;
        for (int index = start; index < values.length; index++) {
            long level = Math.round(getPosition(values[index]));
            switchCount += index > start && (level == 1) != (highDuration > 0) ? 1 : 0;
            maxHighDuration = Math.max(maxHighDuration, level == 1 ? 0 : highDuration);
            highDuration = level == 1 ? highDuration + 1 : 0;
        }
        return switchCount >= Math.max(MIN_SWITCH_COUNT, (values.length - start) / MAX_MEAN_DURATION)
                && highDuration <= 2 * maxHighDuration;
    }

    private Series.Point raisePoint(Series.Point point) {
        double offset = Math.round(getPosition(point.logCost())) == 0 ? high - low : 0;
        return new Series.Point(point.runIndex(), point.logCost() + offset, point.variance(), offset);
    }
}
