package dev.inflight.page;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An axis fitted to its values: the position of each value, and the ticks.
 *
 * @param zeroAtEdge whether a logarithmic scale reserves its low edge for zero
 */
record AxisScale(double low, double high, boolean logarithmic, boolean zeroAtEdge) {
    private static final int MAX_TICK_COUNT = 6;
    private static final List<Integer> TICK_MANTISSAS = List.of(1, 2, 5);
    /** For a narrow logarithmic range, which contains too few of the {@link #TICK_MANTISSAS}. */
    private static final List<Integer> DENSE_TICK_MANTISSAS = List.of(1, 2, 3, 5, 7);
    /** The fraction of the axis between zero and {@code low}, if {@code zeroAtEdge}. */
    private static final double ZERO_GAP = 0.15;

    private static final List<String> SI_PREFIXES = List.of("", "k", "M", "G", "T");

    static AxisScale fit(Axis axis, double... values) {
        return fit(axis, 10, values);
    }

    /** An {@link Axis.Scale#FITTING} axis is logarithmic if its positive values span a factor of {@code minLogSpan}. */
    static AxisScale fit(Axis axis, double minLogSpan, double[] values) {
        DoubleSummaryStatistics range = Arrays.stream(values).summaryStatistics();
        double low = range.getMin();
        double high = range.getMax();
        double minPositive =
                Arrays.stream(values).filter(value -> value > 0).min().orElse(Double.NaN);
        if (axis.scale() == Axis.Scale.LOGARITHMIC
                || (axis.scale() == Axis.Scale.FITTING && low >= 0 && high >= minLogSpan * minPositive)) {
            // A span of 3 always contains two dense ticks.
            double widening = Math.sqrt(Math.max(1, 3 * minPositive / high));
            return new AxisScale(minPositive / widening, high * widening, true, low == 0);
        }
        if (low == 0 && high == 0) {
            return new AxisScale(0, 1, false, false);
        }
        if (axis.scale() == Axis.Scale.DATA_RANGE) {
            // The minimum padding keeps noise from filling the plot, and the 4-digit tick labels distinct.
            double padding = Math.max(0.1 * (high - low), 0.05 * Math.max(Math.abs(low), Math.abs(high)));
            return new AxisScale(low < 0 ? low - padding : Math.max(0, low - padding), high + padding, false, false);
        }
        return new AxisScale(Math.min(0, low), Math.max(0, high), false, false);
    }

    /** From 0 at the low edge to 1 at the high edge. */
    double getPosition(double value) {
        if (!logarithmic) {
            return (value - low) / (high - low);
        }
        double gap = zeroAtEdge ? ZERO_GAP : 0;
        return value == 0 ? 0 : gap + (1 - gap) * (Math.log(value) - Math.log(low)) / (Math.log(high) - Math.log(low));
    }

    List<Double> getTicks() {
        if (!logarithmic) {
            return getLinearTicks();
        }
        return Stream.concat(zeroAtEdge ? Stream.of(0.0) : Stream.empty(), getLogarithmicTicks().stream())
                .toList();
    }

    /** What to append to the axis name. */
    String describeScale() {
        if (!logarithmic) {
            return low > 0 ? " (not from 0)" : "";
        }
        return zeroAtEdge ? " (log scale, with 0 at the edge)" : " (log scale)";
    }

    /** At most four significant digits, so that adjacent labels fit on a phone. */
    static String formatTick(double value) {
        double magnitude = Math.abs(value);
        if (magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e15)) {
            BigDecimal rounded = roundTick(value);
            int exponent = rounded.precision() - rounded.scale() - 1;
            return rounded.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
        }
        int prefixIndex = magnitude < 10_000 ? 0 : (int) Math.log10(magnitude) / 3;
        return roundTick(value / Math.pow(1000, prefixIndex)).toPlainString() + SI_PREFIXES.get(prefixIndex);
    }

    private static BigDecimal roundTick(double value) {
        return BigDecimal.valueOf(value).round(new MathContext(4)).stripTrailingZeros();
    }

    private List<Double> getLogarithmicTicks() {
        List<Double> ticks = listRoundValues(low, high, TICK_MANTISSAS);
        if (ticks.size() < 3) {
            return listRoundValues(low, high, DENSE_TICK_MANTISSAS);
        } else if (ticks.size() <= MAX_TICK_COUNT) {
            return ticks;
        }
        List<Double> powers = listRoundValues(low, high, List.of(1));
        int stride = Math.ceilDiv(powers.size(), MAX_TICK_COUNT);
        return IntStream.range(0, powers.size())
                .filter(index -> index % stride == 0)
                .mapToObj(powers::get)
                .toList();
    }

    private List<Double> getLinearTicks() {
        double minStep = (high - low) / MAX_TICK_COUNT;
        double step = listRoundValues(minStep, 3 * minStep, TICK_MANTISSAS).stream()
                .findFirst()
                .orElse(high - low);
        return IntStream.rangeClosed((int) Math.ceil(low / step), (int) Math.floor(high / step))
                .mapToObj(index -> index * step)
                .toList();
    }

    private static List<Double> listRoundValues(double from, double to, List<Integer> mantissas) {
        List<Double> values = new ArrayList<>();
        int minExponent = Math.max(-324, (int) Math.floor(Math.log10(from)));
        for (int exponent = minExponent; exponent <= Math.min(308, Math.log10(to)); exponent++) {
            for (int mantissa : mantissas) {
                values.add(Double.valueOf(mantissa + "e" + exponent));
            }
        }
        values.removeIf(value -> value < from || value > to);
        return values;
    }
}
