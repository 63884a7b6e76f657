package dev.inflight.workload;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations such as {@code 80}, {@code 80ms}, {@code 1.2 s}. */
public final class Durations {
    /** With the limit on calls, this keeps values such as timestamps out of the simulation. */
    public static final double MAX_MILLIS = 86_400_000;

    private static final Pattern DURATION =
            Pattern.compile("([-+]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?)\\h*(\\p{L}*)");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    public enum Unit {
        NANOSECONDS(1e-6, "ns", "nanos", "nanosecond", "nanoseconds"),
        MICROSECONDS(1e-3, "us", "µs", "μs", "usec", "micros", "microsecond", "microseconds"),
        MILLISECONDS(1, "ms", "msec", "millis", "millisecond", "milliseconds"),
        SECONDS(1e3, "s", "sec", "secs", "second", "seconds"),
        MINUTES(60e3, "min", "m", "mins", "minute", "minutes"),
        HOURS(3600e3, "h", "hr", "hour", "hours");

        private final double millis;
        private final List<String> aliases;

        Unit(double millis, String... aliases) {
            this.millis = millis;
            this.aliases = List.of(aliases);
        }

        public double getMillis() {
            return millis;
        }

        public String getSymbol() {
            return aliases.getFirst();
        }

        public static Optional<Unit> find(String alias) {
            String lowerCase = alias.toLowerCase(Locale.ROOT);
            return Arrays.stream(values())
                    .filter(unit -> unit.aliases.contains(lowerCase))
                    .findFirst();
        }

        public static Unit parse(String alias) {
            return find(alias)
                    .orElseThrow(() -> new IllegalArgumentException(
                            "the unit must be ns, us, ms, s, min or h, but was '" + abbreviate(alias) + "'"));
        }
    }

    private Durations() {}

    /** The duration in ms; a bare number is in {@code unit}. */
    public static double parseMillis(String text, Unit unit) {
        Matcher matcher = DURATION.matcher(text.strip());
        if (text.length() > 100 || !matcher.matches()) {
            throw new IllegalArgumentException("'" + abbreviate(text) + "' is not a duration such as 80, 80ms or 1.2s");
        }
        Unit effectiveUnit = matcher.group(2).isEmpty() ? unit : Unit.parse(matcher.group(2));
        double millis = Double.parseDouble(matcher.group(1)) * effectiveUnit.millis;
        if (millis < 0) {
            throw new IllegalArgumentException("'" + text + "' is negative");
        }
        if (millis > MAX_MILLIS) {
            throw new IllegalArgumentException("'" + text + "' is more than 24 hours, the limit for one call");
        }
        return millis;
    }

    public static long toNanos(double millis) {
        return Math.round(millis * 1e6);
    }

    public static String abbreviate(String text) {
        String printable = text.replaceAll("\\p{Cc}", "?");
        return printable.length() <= 60 ? printable : printable.substring(0, 60) + "...";
    }
}
