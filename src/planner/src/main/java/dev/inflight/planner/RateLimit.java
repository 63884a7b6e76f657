package dev.inflight.planner;

import dev.inflight.workload.Durations;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The number of calls, or the weight, that may start in any window of {@code period}.
 *
 * @param burst how much of {@code amount} may start at once; the rest is evenly spaced
 */
public record RateLimit(long amount, Duration period, long burst) {
    private static final Pattern SYNTAX = Pattern.compile(
            "(\\d{1,12}(?:\\.\\d{1,6})?)(?:\\s*(?:/|per\\s)\\s*(\\d{1,6}(?:\\.\\d{1,3})?)?\\s*(\\p{L}+))?");
    private static final Duration MAX_PERIOD = Duration.ofDays(366);
    /** By default, the library spaces starts evenly up to this period, and allows the whole amount at once above it. */
    private static final Duration MAX_EVENLY_SPACED_PERIOD = Duration.ofMinutes(1);

    /** With the library's default burst. */
    public RateLimit(long amount, Duration period) {
        this(amount, period, period.compareTo(MAX_EVENLY_SPACED_PERIOD) > 0 ? amount : 1);
    }

    /** Parses {@code 100/s}, {@code 500/10min} or {@code 10000/day}. A number without a period is per second. */
    public static RateLimit parse(String option, String text) {
        Matcher parts = SYNTAX.matcher(text.strip());
        if (parts.matches()) {
            // The library takes integer amounts, so 2.5/s becomes 5 per 2 s.
            BigDecimal amount = new BigDecimal(parts.group(1));
            BigInteger denominator = BigInteger.TEN.pow(amount.scale());
            BigInteger divisor = amount.unscaledValue().gcd(denominator);
            double nanos = (parts.group(2) == null ? 1 : Double.parseDouble(parts.group(2)))
                    * (parts.group(3) == null ? 1e9 : parseUnitNanos(parts.group(3)))
                    * denominator.divide(divisor).doubleValue();
            if (nanos > MAX_PERIOD.toNanos()) {
                throw new IllegalArgumentException(
                        option + " takes a period of up to a year, but was '" + Durations.abbreviate(text) + "'");
            }
            if (amount.signum() > 0 && nanos >= 1) {
                RateLimit limit = new RateLimit(
                        amount.unscaledValue().divide(divisor).longValueExact(), Duration.ofNanos(Math.round(nanos)));
                // A burst of the multiplied amount would exceed the amount that the user wrote.
                return divisor.equals(denominator) ? limit : limit.withBurst(1);
            }
        }
        throw new IllegalArgumentException(option + " must be above 0 and without separators, as in 100/s, 600/min,"
                + " 500/10min or 10000/day, but was '" + Durations.abbreviate(text) + "'");
    }

    public RateLimit withBurst(long newBurst) {
        return new RateLimit(amount, period, newBurst);
    }

    boolean hasDefaultBurst() {
        return equals(new RateLimit(amount, period));
    }

    /** The even spacing that keeps every window within {@code amount}. */
    double getStartIntervalNanos(double weight) {
        return period.toNanos() / Math.floor(amount / weight);
    }

    /** The time of the last start, if nothing but this limit delays {@code callCount} calls of {@code weight}. */
    double getLastStartSeconds(int callCount, double weight) {
        double pacedPeriods = Math.max(0, callCount * weight - Math.max((double) burst, weight)) / amount;
        double fullPeriods = Math.floor((callCount - 1) / Math.floor(amount / weight));
        return Math.max(pacedPeriods, fullPeriods) * period.toNanos() / 1e9;
    }

    private static double parseUnitNanos(String unit) {
        double dayNanos = Duration.ofDays(1).toNanos();
        return switch (unit.toLowerCase(Locale.ROOT)) {
            case "d", "day", "days" -> dayNanos;
            case "w", "week", "weeks" -> 7 * dayNanos;
            default ->
                Durations.Unit.find(unit).map(known -> known.getMillis() * 1e6).orElse(0.0);
        };
    }
}
