package dev.inflight.internal.quota;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers of the numbers, durations and dates in rate-limit headers. Each returns empty for a malformed value. */
public final class HeaderValues {
    private static final Pattern DECIMAL = Pattern.compile("\\d++(?:\\.\\d++)?");
    private static final Pattern DURATION_PART = Pattern.compile("\\G(" + DECIMAL + ")(ns|us|µs|ms|s|m|h)");
    private static final Map<String, Double> NANOS_PER_UNIT =
            Map.of("ns", 1.0, "us", 1e3, "µs", 1e3, "ms", 1e6, "s", 1e9, "m", 60e9, "h", 3600e9);

    /** RFC 9110 has recipients accept three forms. */
    private static final List<DateTimeFormatter> HTTP_DATE_FORMATS = List.of(
            DateTimeFormatter.RFC_1123_DATE_TIME,
            DateTimeFormatter.ofPattern("EEEE, dd-MMM-yy HH:mm:ss 'GMT'", Locale.US)
                    .withZone(ZoneOffset.UTC),
            DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US).withZone(ZoneOffset.UTC));

    private HeaderValues() {}

    /** Parses seconds, or an HTTP date that is not before {@code now}. */
    public static Optional<Duration> parseRetryAfter(String text, Instant now) {
        return parseSeconds(text)
                .or(() -> parseHttpDate(text).map(date -> Duration.between(now, date)))
                .filter(delay -> !delay.isNegative());
    }

    static Optional<Double> parseDecimal(String text) {
        return DECIMAL.matcher(text).matches() ? Optional.of(Double.parseDouble(text)) : Optional.empty();
    }

    static Optional<Long> parseCount(String text) {
        return parseDecimal(text).map(Double::longValue);
    }

    static Optional<Duration> parseSeconds(String text) {
        return parseDecimal(text).map(seconds -> Duration.ofNanos(Math.round(seconds * 1e9)));
    }

    static Optional<Duration> parseMillis(String text) {
        return parseDecimal(text).map(millis -> Duration.ofNanos(Math.round(millis * 1e6)));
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

    static Optional<Instant> parseHttpDate(String text) {
        return HTTP_DATE_FORMATS.stream()
                .flatMap(format -> parseInstant(text, format).stream())
                .findFirst();
    }

    static Optional<Instant> parseInstant(String text, DateTimeFormatter format) {
        try {
            return Optional.of(format.parse(text, Instant::from));
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }
}
