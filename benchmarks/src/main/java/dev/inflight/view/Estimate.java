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
    /** The widest interval at which a figure is worth quoting. */
    public static final int MAX_MARGIN_PERCENT = 20;

    private static final int MAX_SIGNIFICANT_DIGITS = 3;
    private static final int SIGNIFICANT_DIGITS_WITHOUT_INTERVAL = 2;

    public static Estimate of(Metric metric) {
        return new Estimate(metric.score(), metric.getMargin());
    }

    public double getRelativeMargin() {
        return margin / Math.abs(value);
    }

    public boolean isWide() {
        return 100 * getRelativeMargin() > MAX_MARGIN_PERCENT;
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

    /** Returns the margin in percent, rounded up, or an empty string with one fork. */
    String formatRelativeMargin() {
        double percent = 100 * getRelativeMargin();
        return Double.isFinite(percent) ? formatNumber(percent, percent < 2 ? 1 : 0, RoundingMode.UP) + "%" : "";
    }

    /** Returns a count or an amount of bytes, without a fraction of 0. An integer with no margin is exact. */
    String formatAmount() {
        return value == Math.rint(value) && !(margin > 0)
                ? formatNumber(value, 0, RoundingMode.HALF_UP)
                : formatValue().replaceFirst("\\.0*$", "");
    }

    private String formatRounded(double number, RoundingMode rounding) {
        return formatNumber(number, getDecimalCount(), rounding);
    }

    private static String formatNumber(double number, int decimalCount, RoundingMode rounding) {
        return String.format(
                Locale.ROOT,
                "%,." + Math.max(0, decimalCount) + "f",
                BigDecimal.valueOf(number).setScale(decimalCount, rounding));
    }

    /**
     * The last digit is the margin's first, or its second if the first is 1, but the value keeps at least one. A negative
     * count rounds to tens or more.
     */
    private int getDecimalCount() {
        int exponent = value == 0 ? 0 : getExponent(value);
        if (!Double.isFinite(margin)) {
            return SIGNIFICANT_DIGITS_WITHOUT_INTERVAL - 1 - exponent;
        }
        int maxCount = MAX_SIGNIFICANT_DIGITS - 1 - exponent;
        return margin == 0 ? maxCount : Math.clamp(-getExponent(margin / 2), -exponent, maxCount);
    }

    private static int getExponent(double number) {
        return (int) Math.floor(Math.log10(Math.abs(number)));
    }
}
