package dev.inflight.internal.quota;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers of the numbers, durations and dates in rate-limit headers. Each returns empty for a malformed value. */
public final class HeaderValues {
    private static final Pattern DECIMAL = Pattern.compile("\\d++(?:\\.\\d++)?");
    private static final Pattern COUNT = Pattern.compile("(" + DECIMAL + ")(?:(?:, *+\\d++)? *+;.*+)?");
    private static final Pattern WINDOW_PARAMETER = Pattern.compile("; *+w=(\\d++)");
    private static final Pattern DURATION_PART = Pattern.compile("\\G(" + DECIMAL + ")(ns|us|µs|ms|s|m|h)");
    private static final Map<String, Double> NANOS_PER_UNIT =
            Map.of("ns", 1.0, "us", 1e3, "µs", 1e3, "ms", 1e6, "s", 1e9, "m", 60e9, "h", 3600e9);

    /** RFC 3339, and the three forms that RFC 9110 has recipients accept. */
    private static final DateTimeFormatter DATE_FORMAT = new DateTimeFormatterBuilder()
            .appendOptional(DateTimeFormatter.ISO_OFFSET_DATE_TIME)
            .appendOptional(DateTimeFormatter.RFC_1123_DATE_TIME)
            .appendPattern("[EEEE, dd-MMM-yy HH:mm:ss 'GMT'][EEE MMM ppd HH:mm:ss yyyy]")
            .toFormatter(Locale.US)
            .withZone(ZoneOffset.UTC);

    // Servers use one header name for a delay, for epoch seconds and for epoch milliseconds.
    private static final double MIN_EPOCH_SECONDS = 1e9;
    private static final double MIN_EPOCH_MILLIS = 1e12;

    private HeaderValues() {}

    /** Parses seconds, or an HTTP date that is not before {@code now}. */
    public static Optional<Duration> parseRetryAfter(String text, Instant now) {
        return parseSeconds(text)
                .or(() -> parseDate(text).map(date -> Duration.between(now, date)))
                .filter(delay -> !delay.isNegative());
    }

    private static Optional<Double> parseDecimal(String text) {
        return DECIMAL.matcher(text).matches() ? Optional.of(Double.parseDouble(text)) : Optional.empty();
    }

    /** Ignores parameters and policies after the count, as in {@code 0;w=60} and {@code 100, 100;w=60}. */
    static Optional<Long> parseCount(String text) {
        Matcher count = COUNT.matcher(text);
        return count.matches() ? parseDecimal(count.group(1)).map(Double::longValue) : Optional.empty();
    }

    static Optional<Duration> findWindow(String text) {
        return WINDOW_PARAMETER.matcher(text).results().findFirst().flatMap(window -> parseSeconds(window.group(1)));
    }

    static Optional<Duration> parseSeconds(String text) {
        return parseDecimal(text).map(seconds -> Duration.ofNanos(Math.round(seconds * 1e9)));
    }

    /** Parses Go's format, such as {@code 6m0.5s}, or plain seconds. */
    static Optional<Duration> parseGoDuration(String text) {
        Matcher part = DURATION_PART.matcher(text);
        double nanos = 0;
        while (part.find()) {
            nanos += Double.parseDouble(part.group(1)) * Objects.requireNonNull(NANOS_PER_UNIT.get(part.group(2)));
            if (part.end() == text.length()) {
                return Optional.of(Duration.ofNanos(Math.round(nanos)));
            }
        }
        return parseSeconds(text);
    }

    /** Parses epoch seconds, epoch milliseconds or a date. */
    static Optional<Instant> parseTimestamp(String text) {
        return parseDecimal(text)
                .filter(epoch -> epoch >= MIN_EPOCH_SECONDS)
                .map(epoch -> Instant.ofEpochMilli(Math.round(epoch >= MIN_EPOCH_MILLIS ? epoch : epoch * 1000)))
                .or(() -> parseDate(text));
    }

    static Optional<Instant> parseDate(String text) {
        try {
            return Optional.of(DATE_FORMAT.parse(text, Instant::from));
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }
}
