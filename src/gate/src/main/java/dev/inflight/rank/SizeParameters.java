package dev.inflight.rank;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parameters that set the amount of work, so that rows that differ in one are not ranked against each other. */
final class SizeParameters {
    private static final Pattern SIZE_VALUE =
            Pattern.compile("(?i)(-?\\d[\\d_]{0,30}(?:\\.\\d{1,30})?(?:e-?\\d{1,2})?) ?([kmg]?)(i?b)?");
    private static final Pattern SIZE_NAME = Pattern.compile("(?i).*(size|length|count)s?");

    private SizeParameters() {}

    /** The number in a value such as 1000, 1_000, 1e3, 1k or 4KiB; otherwise NaN. */
    static double parseSize(String value) {
        Matcher matcher = SIZE_VALUE.matcher(value);
        if (!matcher.matches()) {
            return Double.NaN;
        }
        String prefix = matcher.group(2).toLowerCase(Locale.ROOT);
        int power = prefix.isEmpty() ? 0 : 1 + "kmg".indexOf(prefix);
        return Double.parseDouble(matcher.group(1).replace("_", ""))
                * Math.pow(matcher.group(3) == null ? 1000 : 1024, power);
    }

    /** Recognises a size with non-numeric values, such as {@code size=SMALL,LARGE}. */
    static boolean isSizeName(String parameter) {
        return SIZE_NAME.matcher(parameter).matches();
    }
}
