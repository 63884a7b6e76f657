package dev.inflight.view;

import dev.inflight.result.Metric;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;

/**
 * A mean over forks, formatted with no more digits than its confidence interval supports.
 *
 * @param margin the half-width of the 95% interval; NaN with one fork
 */
public record Estimate(double value, double margin) {
    private static final int MAX_SIGNIFICANT_DIGITS = 3;
    private static final int SIGNIFICANT_DIGITS_WITHOUT_INTERVAL = 2;

    static Estimate of(Metric metric) {
        return new Estimate(metric.score(), metric.getMargin());
    }

    public double getRelativeMargin() {
        return margin / Math.abs(value);
    }

    /** Propagates the margins to first order. Forks of different rows are independent. */
    public Estimate divideBy(Estimate divisor) {
        double ratio = value / divisor.value;
        return new Estimate(ratio, Math.hypot(margin, ratio * divisor.margin) / Math.abs(divisor.value));
    }

    public Estimate subtract(Estimate other) {
        return new Estimate(value - other.value, Math.hypot(margin, other.margin));
    }

    /** Returns the value alone, or an empty string if it is not finite. */
    public String formatValue() {
        return Double.isFinite(value) ? formatRounded(value, RoundingMode.HALF_UP) : "";
    }

    /** Returns the value followed by {@code unit}, and the margin if there is one. */
    public String format(String unit) {
        if (!Double.isFinite(value)) {
            return "";
        }
        return formatValue() + unit + (Double.isFinite(margin) ? " ± " + formatRounded(margin, RoundingMode.UP) : "");
    }

    private String formatRounded(double number, RoundingMode rounding) {
        int decimalCount = getDecimalCount();
        return String.format(
                Locale.ROOT,
                "%,." + Math.max(0, decimalCount) + "f",
                BigDecimal.valueOf(number).setScale(decimalCount, rounding));
    }

    /** The last digit is the margin's first, or its second if the first is 1. A negative count rounds to tens or more. */
    private int getDecimalCount() {
        int exponent = value == 0 ? 0 : getExponent(value);
        if (!Double.isFinite(margin)) {
            return SIGNIFICANT_DIGITS_WITHOUT_INTERVAL - 1 - exponent;
        }
        int maxCount = MAX_SIGNIFICANT_DIGITS - 1 - exponent;
        return margin == 0 ? maxCount : Math.min(maxCount, -getExponent(margin / 2));
    }

    private static int getExponent(double number) {
        return (int) Math.floor(Math.log10(Math.abs(number)));
    }
}
