package dev.inflight.internal.quota;

import static dev.inflight.spi.AttemptReport.UNKNOWN;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AnnouncedQuota.Unit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The quotas and the retry delay in one response's headers, in the formats of OpenAI, Anthropic, GitHub, Discord and the
 * IETF draft. Timestamps are relative to the response's {@code Date}, so a skewed clock has no effect.
 */
public final class RateLimitHeaders {
    private static final List<String> OPENAI_QUOTAS = List.of("requests", "tokens", "project-tokens");
    private static final List<String> ANTHROPIC_QUOTAS = List.of("requests", "tokens", "input-tokens", "output-tokens");
    private static final Set<String> OTHER_HEADERS =
            Set.of("retry-after", "retry-after-ms", "date", "age", "x-should-retry");

    private static final Pattern DICTIONARY_MEMBER = Pattern.compile("\\G(limit|remaining|reset)=([^, ]*+) *+,? *+");
    private static final Map<String, String> RENAMED_IETF_PARAMETERS = Map.of("r", "a", "t", "w");

    private final Map<String, String> valuesByName = new HashMap<>();
    private final Set<String> malformedNames = new HashSet<>();
    private final List<AnnouncedQuota> quotas = new ArrayList<>();
    private final @Nullable Duration retryAfter;

    /** Parses a map from names, in any case, to a value or a collection of values. */
    public RateLimitHeaders(Map<?, ?> headers) {
        headers.forEach(this::addHeader);
        retryAfter = parseRetryAfter().orElse(null);
        // A positive Age marks a cached response, whose quotas are stale.
        if (parseHeader("age", HeaderValues::parseCount).orElse(0L) == 0) {
            parseQuotas();
        }
    }

    public List<AnnouncedQuota> getQuotas() {
        return List.copyOf(quotas);
    }

    public int getMalformedCount() {
        return malformedNames.size();
    }

    /** Returns whether a quota can be why the call was rejected. A quota of one is used up by any call, a denied one too. */
    public boolean explainsRejection() {
        return retryAfter != null || quotas.stream().anyMatch(quota -> quota.remaining() == 0 && quota.limit() != 1);
    }

    /** Returns the value of {@code x-should-retry}, or an empty string. */
    public String getShouldRetry() {
        return valuesByName.getOrDefault("x-should-retry", "");
    }

    /** Returns the delay that the server named, else the time until every exhausted fixed window has been reset. */
    public Optional<Duration> findRetryDelay() {
        return Optional.ofNullable(retryAfter)
                .or(() -> quotas.stream()
                        .filter(quota -> quota.remaining() == 0 && !quota.continuous() && quota.resetNanos() > 0)
                        .map(quota -> Duration.ofNanos(quota.resetNanos()))
                        .max(Duration::compareTo));
    }

    private void addHeader(@Nullable Object key, @Nullable Object value) {
        String name = String.valueOf(key).toLowerCase(Locale.ROOT).replace("rate-limit", "ratelimit");
        if (value instanceof Collection<?> values) {
            values.forEach(element -> addHeader(name, element));
        } else if (value != null && (name.contains("ratelimit") || OTHER_HEADERS.contains(name))) {
            boolean isList = name.equals("ratelimit") || name.equals("ratelimit-policy");
            valuesByName.merge(name, value.toString().strip(), (first, next) -> isList ? first + "," + next : first);
        }
    }

    private Optional<Duration> parseRetryAfter() {
        var precise = parseHeader("retry-after-ms", HeaderValues::parseSeconds).map(delay -> delay.dividedBy(1000));
        // Azure OpenAI sends a retry-after-ms of 0 beside the real Retry-After.
        return precise.filter(Duration::isPositive)
                .or(() -> parseHeader("retry-after", this::parseDelay).map(this::correctRetryAfterUnit))
                .or(() -> precise);
    }

    private Optional<Duration> parseDelay(String text) {
        return HeaderValues.parseTimestamp(text).map(this::getDelayUntil).or(() -> HeaderValues.parseGoDuration(text));
    }

    /** Discord's API 6 gives milliseconds, which shows as about 1,000 times the seconds of its Reset-After. */
    private Duration correctRetryAfterUnit(Duration delay) {
        long ratio = parseHeader("x-ratelimit-reset-after", HeaderValues::parseSeconds)
                .filter(Duration::isPositive)
                .map(delay::dividedBy)
                .orElse(1L);
        return ratio >= 500 && ratio <= 2000 ? delay.dividedBy(1000) : delay;
    }

    private void parseQuotas() {
        for (String name : OPENAI_QUOTAS) {
            addQuota(name, field -> "x-ratelimit-" + field + "-" + name, true);
        }
        for (String name : ANTHROPIC_QUOTAS) {
            addQuota(name, field -> "anthropic-ratelimit-" + name + "-" + field, true);
        }
        // Draft 7 has the three headers of its predecessors as members of one.
        var member = DICTIONARY_MEMBER.matcher(valuesByName.getOrDefault("ratelimit", ""));
        while (member.find()) {
            valuesByName.putIfAbsent("ratelimit-" + member.group(1), member.group(2));
        }
        String name = valuesByName.getOrDefault(
                "x-ratelimit-resource", valuesByName.getOrDefault("x-ratelimit-bucket", "default"));
        if (valuesByName.containsKey("ratelimit-remaining")) {
            // Drafts up to 7, whose RateLimit-Policy is informative and has another syntax.
            addQuota(name, field -> "ratelimit-" + field, false);
        } else {
            addQuota(name, field -> "x-ratelimit-" + field, false);
            parseIetfQuotas();
        }
    }

    private void addQuota(String name, Function<String, String> getHeaderName, boolean continuous) {
        Optional<Long> limit = parseHeader(
                getHeaderName.apply("limit"), text -> HeaderValues.parseCount(text.equals("-1") ? "0" : text));
        String remainingHeader = getHeaderName.apply("remaining");
        // Gateways such as Tyk announce a limit of -1 or 0, with nothing remaining, if there is no quota.
        if (limit.orElse(UNKNOWN) == 0 || !valuesByName.containsKey(remainingHeader)) {
            return;
        }
        long resetNanos = parseHeader(getHeaderName.apply("reset-after"), HeaderValues::parseSeconds)
                .or(() -> parseHeader(getHeaderName.apply("reset"), this::parseDelay))
                .or(() -> parseHeader(remainingHeader, Optional::of).flatMap(HeaderValues::findWindow))
                .map(Clock::toNanos)
                .orElse(UNKNOWN);
        Unit unit = remainingHeader.contains("tokens") ? Unit.WEIGHT : Unit.REQUESTS;
        parseHeader(remainingHeader, HeaderValues::parseCount)
                .ifPresent(remaining -> quotas.add(
                        new AnnouncedQuota(name, unit, limit.orElse(UNKNOWN), remaining, resetNanos, continuous)));
    }

    private void parseIetfQuotas() {
        Map<String, Map<String, String>> policies = parseIetfList("ratelimit-policy", "q");
        parseIetfList("ratelimit", "a").forEach((name, state) -> {
            Map<String, String> policy = policies.getOrDefault(name, Map.of());
            Unit unit = switch (policy.getOrDefault("qu", "requests")) {
                case "requests" -> Unit.REQUESTS;
                case "concurrent-requests" -> Unit.CONCURRENCY;
                default -> Unit.WEIGHT;
            };
            long resetNanos = HeaderValues.parseSeconds(state.getOrDefault("w", policy.getOrDefault("w", "")))
                    .map(Clock::toNanos)
                    .orElse(UNKNOWN);
            quotas.add(new AnnouncedQuota(name, unit, getCount(policy, "q"), getCount(state, "a"), resetNanos, false));
        });
    }

    private Map<String, Map<String, String>> parseIetfList(String header, String countKey) {
        Predicate<Map<String, String>> isValid = item ->
                getCount(item, countKey) != UNKNOWN && (!item.containsKey("w") || getCount(item, "w") != UNKNOWN);
        return parseHeader(
                        header,
                        text -> StructuredFieldList.parseItems(text, RENAMED_IETF_PARAMETERS)
                                .filter(items -> items.values().stream().allMatch(isValid)))
                .orElse(Map.of());
    }

    private static long getCount(Map<String, String> parameters, String key) {
        return HeaderValues.parseCount(parameters.getOrDefault(key, "")).orElse(UNKNOWN);
    }

    private Duration getDelayUntil(Instant time) {
        Instant responseTime = parseHeader("date", HeaderValues::parseDate).orElseGet(Instant::now);
        return time.isAfter(responseTime) ? responseTime.until(time) : Duration.ZERO;
    }

    private <V> Optional<V> parseHeader(String name, Function<String, Optional<V>> parser) {
        String text = valuesByName.get(name);
        Optional<V> value = text == null ? Optional.empty() : parser.apply(text);
        if (text != null && value.isEmpty()) {
            malformedNames.add(name);
        }
        return value;
    }
}
