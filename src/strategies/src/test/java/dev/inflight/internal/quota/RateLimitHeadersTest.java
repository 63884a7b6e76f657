package dev.inflight.internal.quota;

import static dev.inflight.spi.AnnouncedQuota.Unit.CONCURRENCY;
import static dev.inflight.spi.AnnouncedQuota.Unit.REQUESTS;
import static dev.inflight.spi.AnnouncedQuota.Unit.WEIGHT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.spi.AnnouncedQuota;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded properties of the parser, and responses of real servers that are easy to misread. */
class RateLimitHeadersTest {
    private static final String MUTATIONS = "0123456789-+.,;=\"\\ eEhmsTZ:\u0000é";

    private final Random random = new Random(1);

    private record Example(Map<String, String> headers, List<AnnouncedQuota> expected) {}

    @Test
    void everyVendorsFormatGivesWhatWasEncodedWhateverTheClockSkew() {
        for (int count = 0; count < 300; count++) {
            Example example = createExample();

            RateLimitHeaders parsed = new RateLimitHeaders(example.headers());

            assertThat(parsed.getQuotas()).isEqualTo(example.expected());
            assertThat(parsed.getMalformedCount()).isZero();
        }
    }

    @Test
    void aMutatedHeaderNeverThrowsAndAffectsNoOtherQuota() {
        int malformedCount = 0;
        for (int count = 0; count < 2000; count++) {
            Example example = createExample();
            List<String> names = example.headers().keySet().stream().sorted().toList();
            String name = names.get(random.nextInt(names.size()));
            Map<String, String> headers = new HashMap<>(example.headers());
            StringBuilder value = new StringBuilder(headers.get(name));
            String inserted = String.valueOf(MUTATIONS.charAt(random.nextInt(MUTATIONS.length())));
            int offset = random.nextInt(value.length());
            value.replace(offset, offset + random.nextInt(3), inserted.repeat(random.nextBoolean() ? 1 : 400));
            headers.put(name, value.toString());

            RateLimitHeaders parsed = new RateLimitHeaders(headers);

            assertThat(parsed.getMalformedCount()).isBetween(0, 1);
            assertThat(parsed.getQuotas()).allMatch(quota -> quota.remaining() >= 0 && quota.resetNanos() >= -1);
            if (!name.equals("Date")) {
                assertThat(example.expected().stream().filter(parsed.getQuotas()::contains))
                        .hasSizeGreaterThanOrEqualTo(example.expected().size() - 1);
            }
            malformedCount += parsed.getMalformedCount();
        }
        assertThat(malformedCount).isGreaterThan(500);
    }

    @Test
    void anIetfListMaySpanLinesAndQuoteSeparators() {
        RateLimitHeaders parsed = new RateLimitHeaders(Map.of(
                "ratelimit", List.of("\"a,;\";r=0;t=30;pk=:YQ==:", "\"b\";r=2"),
                "ratelimit-policy", List.of("\"b\";q=5;qu=\"concurrent-requests\"")));

        assertThat(parsed.getQuotas())
                .containsExactly(
                        new AnnouncedQuota("a,;", REQUESTS, -1, 0, 30_000_000_000L, false),
                        new AnnouncedQuota("b", CONCURRENCY, 5, 2, -1, false));
        assertThat(parsed.findRetryDelay()).contains(Duration.ofSeconds(30));
    }

    @Test
    void readsTheEarlierIetfDrafts() {
        List<Map<String, String>> responses = List.of(
                Map.of("RateLimit-Limit", "100, 100;w=60", "RateLimit-Remaining", "7", "RateLimit-Reset", "30"),
                Map.of("X-RateLimit-Limit", "100, 100;w=60", "X-RateLimit-Remaining", "7", "X-RateLimit-Reset", "30"),
                Map.of(
                        "RateLimit-Limit",
                        "100",
                        "RateLimit-Remaining",
                        "7",
                        "RateLimit-Reset",
                        "30",
                        "RateLimit-Policy",
                        "100;w=60",
                        "X-RateLimit-Remaining",
                        "7"),
                Map.of("RateLimit", "limit=100, remaining=7, reset=30", "RateLimit-Policy", "100;w=60"));

        assertThat(responses.stream().map(RateLimitHeaders::new)).allSatisfy(parsed -> {
            assertThat(parsed.getQuotas())
                    .containsExactly(new AnnouncedQuota("default", REQUESTS, 100, 7, 30_000_000_000L, false));
            assertThat(parsed.getMalformedCount()).isZero();
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Fri, 08 Jan 2027 12:01:00 GMT",
                "Friday, 08-Jan-27 12:01:00 GMT",
                "Fri Jan  8 12:01:00 2027",
                "2027-01-08T12:01:00Z",
                "1799409660"
            })
    void aRetryAfterDateIsRelativeToTheResponsesDate(String date) {
        RateLimitHeaders parsed =
                new RateLimitHeaders(Map.of("Date", "Fri, 08 Jan 2027 12:00:00 GMT", "Retry-After", date));

        assertThat(parsed.findRetryDelay()).contains(Duration.ofMinutes(1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"default;a=50;w=30", "\"default\";a=50;w=30", "default;r=50;t=30", "default;r=50;t=30;w=60"})
    void readsBothGenerationsOfIetfParameterNames(String value) {
        RateLimitHeaders parsed = parseLines("RateLimit: " + value, "RateLimit-Policy: default;q=100;w=60");

        assertThat(parsed.getQuotas()).containsExactly(createFixedWindow(100, 50, 30));
        assertThat(parsed.getMalformedCount()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"default;w=30", "default;a=-1;w=30", "default;a=5;w=soon", "default;r=5;t=soon"})
    void anIetfItemWithoutValidCountsIsMalformed(String value) {
        RateLimitHeaders parsed = parseLines("RateLimit: " + value);

        assertThat(parsed.getQuotas()).isEmpty();
        assertThat(parsed.getMalformedCount()).isOne();
    }

    @Test
    void aPositiveAgeHidesEveryQuotaButNotRetryAfter() {
        Example example = createExample();
        Map<String, String> headers = new HashMap<>(example.headers());
        headers.put("RateLimit", "default;r=0;t=1800");
        headers.put("Age", "0");
        assertThat(new RateLimitHeaders(headers).explainsRejection()).isTrue();

        headers.put("Age", "1");
        assertThat(new RateLimitHeaders(headers).getQuotas()).isEmpty();
        assertThat(new RateLimitHeaders(headers).findRetryDelay()).isEmpty();

        headers.put("Retry-After", "5");
        assertThat(new RateLimitHeaders(headers).findRetryDelay()).contains(Duration.ofSeconds(5));
    }

    @ParameterizedTest
    @CsvSource({"X-RateLimit-%s, -1, 0", "X-RateLimit-%s, 0, 0", "RateLimit-%s, 0, 0", "x-ratelimit-%s-tokens, -1, -1"})
    void aLimitThatIsNotPositiveMeansNoQuota(String pattern, int limit, int remaining) {
        RateLimitHeaders parsed = new RateLimitHeaders(Map.of(
                pattern.formatted("limit"), limit,
                pattern.formatted("remaining"), remaining,
                pattern.formatted("reset"), limit));

        assertThat(parsed.getQuotas()).isEmpty();
        assertThat(parsed.getMalformedCount()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "300",
                "5m0s",
                "1799409900",
                "1799409900000",
                "2027-01-08T12:05:00.000Z",
                "2027-01-08T12:05Z",
                "2027-01-08T13:05:00+01:00",
                "Fri, 08 Jan 2027 12:05:00 GMT"
            })
    void readsEveryResetFormatUnderEveryPrefix(String reset) {
        for (String prefix : List.of("X-RateLimit-", "X-Rate-Limit-", "RateLimit-")) {
            RateLimitHeaders parsed = parseLines(
                    "Date: Fri, 08 Jan 2027 12:00:00 GMT",
                    prefix + "Limit: 300",
                    prefix + "Remaining: 0",
                    prefix + "Reset: " + reset);

            assertThat(parsed.getQuotas()).containsExactly(createFixedWindow(300, 0, 300));
            assertThat(parsed.getMalformedCount()).isZero();
        }
    }

    @Test
    void theWindowOfACountIsItsResetUnlessAHeaderGivesOne() {
        String limit = "ratelimit-limit: 100;w=21600";
        String remaining = "ratelimit-remaining: 0;w=21600";

        assertThat(parseLines(limit, remaining).getQuotas()).containsExactly(createFixedWindow(100, 0, 21_600));
        assertThat(parseLines(limit, remaining).getMalformedCount()).isZero();
        assertThat(parseLines(limit, remaining, "ratelimit-reset: 9").getQuotas())
                .containsExactly(createFixedWindow(100, 0, 9));
    }

    @ParameterizedTest
    @CsvSource({
        "retry-after-ms: 0, retry-after: 1, 1000",
        "retry-after-ms: 250, retry-after: 1, 250",
        "retry-after-ms: 0, retry-after: 0, 0",
        "retry-after-ms: 0, server: test, 0",
        "Retry-After: 43323, X-RateLimit-Reset-After: 43, 43323",
        "Retry-After: 43323, X-RateLimit-Reset-After: 44, 43323",
        "Retry-After: 43323, X-RateLimit-Reset-After: 43.322, 43323",
        "Retry-After: 65, X-RateLimit-Reset-After: 64.57, 65000",
        // A global or shared limit, which outlasts the bucket's reset.
        "Retry-After: 1337, X-RateLimit-Reset-After: 64.57, 1337000",
        "Retry-After: 65, X-RateLimit-Reset-After: 1, 65000",
        "Retry-After: 3600, X-RateLimit-Reset-After: 0.5, 3600000"
    })
    void resolvesTwoDelayHeadersThatDisagree(String firstLine, String secondLine, long expectedMillis) {
        assertThat(parseLines(firstLine, secondLine).findRetryDelay()).contains(Duration.ofMillis(expectedMillis));
    }

    private static RateLimitHeaders parseLines(String... lines) {
        return new RateLimitHeaders(Stream.of(lines)
                .map(line -> line.split(": ", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> List.of(parts[1]))));
    }

    private static AnnouncedQuota createFixedWindow(long limit, long remaining, long resetSeconds) {
        return new AnnouncedQuota("default", REQUESTS, limit, remaining, resetSeconds * 1_000_000_000, false);
    }

    private Example createExample() {
        long limit = random.nextLong(1, 10_000_000);
        long remaining = random.nextLong(limit + 1);
        long seconds = random.nextLong(86_400);
        long nanos = seconds * 1_000_000_000;
        Instant date = Instant.ofEpochSecond(random.nextLong(1_500_000_000, 2_500_000_000L));
        Instant reset = date.plusSeconds(seconds);
        Map<String, String> headers = new HashMap<>();
        headers.put("Date", DateTimeFormatter.RFC_1123_DATE_TIME.format(date.atOffset(ZoneOffset.UTC)));
        for (String pattern :
                List.of("x-ratelimit-%s-requests", "anthropic-ratelimit-input-tokens-%s", "X-RateLimit-%s")) {
            headers.put(pattern.formatted("limit"), Long.toString(limit));
            headers.put(pattern.formatted("remaining"), Long.toString(remaining));
        }
        headers.put("x-ratelimit-reset-requests", seconds / 3600 + "h" + seconds / 60 % 60 + "m" + seconds % 60 + "s");
        headers.put("anthropic-ratelimit-input-tokens-reset", reset.toString());
        if (random.nextBoolean()) {
            headers.put("X-RateLimit-Reset", Long.toString(reset.getEpochSecond()));
        } else {
            headers.put("X-RateLimit-Reset-After", seconds + ".000");
        }
        headers.put("RateLimit-Policy", "\"daily\";q=" + limit + ";w=86400");
        headers.put("RateLimit", "\"daily\";r=" + remaining + ";t=" + seconds);
        return new Example(
                headers,
                List.of(
                        new AnnouncedQuota("requests", REQUESTS, limit, remaining, nanos, true),
                        new AnnouncedQuota("input-tokens", WEIGHT, limit, remaining, nanos, true),
                        new AnnouncedQuota("default", REQUESTS, limit, remaining, nanos, false),
                        new AnnouncedQuota("daily", REQUESTS, limit, remaining, nanos, false)));
    }
}
