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
import org.junit.jupiter.api.Test;

/** Seeded properties of the parser. */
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

    @Test
    void aRetryAfterDateIsRelativeToTheResponsesDate() {
        RateLimitHeaders parsed = new RateLimitHeaders(
                Map.of("Date", "Sun, 06 Nov 1994 08:49:37 GMT", "Retry-After", "Sun Nov  6 08:50:37 1994"));

        assertThat(parsed.findRetryDelay()).contains(Duration.ofMinutes(1));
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
