package dev.inflight.page;

import java.math.BigDecimal;
import java.util.Locale;

/** Numbers for display, the same in every locale. */
public final class Numbers {
    private static final int SECONDS_PER_DAY = 86_400;

    private Numbers() {}

    /** At least three significant digits, and every digit before the point. */
    public static String formatFigure(double value) {
        double magnitude = Math.abs(value);
        if (magnitude == 0 || !Double.isFinite(value)) {
            return magnitude == 0 ? "0" : "n/a";
        }
        // From 0.9995 a value rounds up to 1.00, and has one decimal fewer.
        int decimals = Math.max(0, 2 - (int) Math.floor(Math.log10(magnitude / 0.9995)));
        return decimals > 6 ? String.format(Locale.ROOT, "%.2e", value) : formatFixed(value, decimals);
    }

    /** Three decimals near 1, where they matter. */
    public static String formatRatio(double value) {
        return value >= 0.1 && value < 2 ? formatFixed(value, 3) : formatFigure(value);
    }

    /** Formats 1.25 as "1.250×", and NaN as an empty string. */
    public static String formatFactor(double ratio) {
        return Double.isNaN(ratio) ? "" : formatRatio(ratio) + "×";
    }

    public static String formatInteger(double value) {
        return formatFixed(value, 0);
    }

    /** As in "1 call" and "2,000 calls". */
    public static String formatCount(long count, String noun) {
        return formatInteger((double) count) + " " + noun + (count == 1 ? "" : "s");
    }

    /** Every digit, and no trailing zeros. */
    public static String formatPlain(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }

    public static String formatPercent(double fraction) {
        return formatFixed(100 * fraction, 1) + "%";
    }

    /** In days from two days, as under a daily quota. */
    public static String formatDuration(double seconds) {
        if (seconds < 1) {
            return formatFigure(seconds * 1e3) + " ms";
        } else if (seconds >= 2 * SECONDS_PER_DAY) {
            return formatFigure(seconds / SECONDS_PER_DAY) + " days";
        }
        long wholeSeconds = Math.round(seconds);
        if (wholeSeconds < 180) {
            return formatFigure(seconds) + " s";
        }
        return wholeSeconds < 3600
                ? wholeSeconds / 60 + " min " + wholeSeconds % 60 + " s"
                : wholeSeconds / 3600 + " h " + wholeSeconds / 60 % 60 + " min";
    }

    private static String formatFixed(double value, int decimals) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, "%,." + decimals + "f", value) : "n/a";
    }

    /** A coordinate in a picture. */
    public static String formatCoordinate(double value) {
        return formatPlain(Math.round(value * 100) / 100.0);
    }
}
