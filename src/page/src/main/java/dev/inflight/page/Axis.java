package dev.inflight.page;

import java.util.List;

/**
 * An axis of a chart.
 *
 * @param name what it measures, with the unit
 * @param labels the text for the values 0, 1, 2 and so on; empty for a numeric axis
 */
public record Axis(String name, Scale scale, List<String> labels) {
    /** How values map to positions. */
    public enum Scale {
        /** Linear, with zero included. */
        LINEAR,
        /** Linear, over the range of the values alone, so that a change of a few percent is visible. */
        DATA_RANGE,
        /** Logarithmic. Values that are not positive are omitted. */
        LOGARITHMIC,
        /**
         * Logarithmic if no value is negative and the positive ones span a factor of 10; otherwise linear. On the
         * logarithmic scale, zero is drawn at the low edge.
         */
        FITTING
    }

    public Axis(String name, Scale scale) {
        this(name, scale, List.of());
    }

    /** An x axis whose value {@code i} is shown as {@code labels.get(i)}, such as a commit. */
    public static Axis ofLabels(String name, List<String> labels) {
        return new Axis(name, Scale.LINEAR, List.copyOf(labels));
    }

    boolean canPlot(double value) {
        return Double.isFinite(value) && (scale != Scale.LOGARITHMIC || value > 0);
    }
}
