package dev.inflight.internal.quota;

import static dev.inflight.spi.AttemptReport.UNKNOWN;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AnnouncedQuota.Unit;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The quotas and the retry delay in one response's headers, in the formats of OpenAI, Anthropic, GitHub, Discord and the
 * IETF draft. Timestamps are relative to the response's {@code Date}, so a skewed clock has no effect.
 */
public final class RateLimitHeaders {
    private static final List<String> OPENAI_QUOTAS = List.of("requests", "tokens", "project-tokens");
    private static final List<String> ANTHROPIC_QUOTAS = List.of("requests", "tokens", "input-tokens", "output-tokens");

    private static final Pattern DICTIONARY_MEMBER = Pattern.compile("\\G(limit|remaining|reset)=([^, ]*+) *+,? *+");
    /** As in {@code 100, 100;w=60}. */
    private static final Pattern TRAILING_POLICIES = Pattern.compile(", *+\\d++ *+;.*");

    // Some servers use GitHub's header names for a delay, or for epoch milliseconds.
    private static final double MIN_EPOCH_SECONDS = 1e9;
    private static final double MIN_EPOCH_MILLIS = 1e12;

    private final Map<String, String> valuesByName = new HashMap<>();
    private final Set<String> malformedNames = new HashSet<>();
    private final List<AnnouncedQuota> quotas = new ArrayList<>();
    private @Nullable Duration retryAfter;
    private @Nullable Instant responseTime;

    /** Parses a map from names, in any case, to a value or a collection of values. */
    public RateLimitHeaders(Map<?, ?> headers) {
        headers.forEach(this::addHeader);
        if (valuesByName.size() > (valuesByName.containsKey("date") ? 1 : 0)) {
            parseRetryAfter();
            parseTokenBuckets();
            splitIetfDictionary();
            if (valuesByName.containsKey("ratelimit-remaining")) {
                // Drafts up to 7, whose RateLimit-Policy is informative and has another syntax.
                parseFixedWindow("ratelimit-");
            } else {
                parseFixedWindow("x-ratelimit-");
                parseIetfQuotas();
            }
        }
    }

    public List<AnnouncedQuota> getQuotas() {
        return List.copyOf(quotas);
    }

    public int getMalformedCount() {
        return malformedNames.size();
    }

    public boolean isQuotaExhausted() {
        return quotas.stream().anyMatch(quota -> quota.remaining() == 0);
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
        String name = String.valueOf(key).toLowerCase(Locale.ROOT);
        if (value instanceof Collection<?> values) {
            values.forEach(element -> addHeader(name, element));
        } else if (value != null
                && (name.contains("ratelimit") || name.startsWith("retry-after") || name.equals("date"))) {
            boolean isList = name.equals("ratelimit") || name.equals("ratelimit-policy");
            valuesByName.merge(name, value.toString().strip(), (first, next) -> isList ? first + "," + next : first);
        }
    }

    private void parseRetryAfter() {
        retryAfter = parseHeader("retry-after-ms", HeaderValues::parseMillis)
                .or(() -> parseHeader(
                        "retry-after",
                        text -> HeaderValues.parseSeconds(text)
                                .or(() -> HeaderValues.parseHttpDate(text).map(this::getDelayUntil))))
                .orElse(null);
    }

    private void parseTokenBuckets() {
        for (String name : OPENAI_QUOTAS) {
            Optional<Duration> reset = parseHeader("x-ratelimit-reset-" + name, HeaderValues::parseGoDuration);
            addQuota(name, "x-ratelimit-limit-" + name, "x-ratelimit-remaining-" + name, reset, true);
        }
        for (String name : ANTHROPIC_QUOTAS) {
            String prefix = "anthropic-ratelimit-" + name;
            Optional<Duration> reset = parseHeader(
                            prefix + "-reset",
                            text -> HeaderValues.parseInstant(text, DateTimeFormatter.ISO_OFFSET_DATE_TIME))
                    .map(this::getDelayUntil);
            addQuota(name, prefix + "-limit", prefix + "-remaining", reset, true);
        }
    }

    /** Draft 7 has the three headers of its predecessors as members of one. */
    private void splitIetfDictionary() {
        Matcher member = DICTIONARY_MEMBER.matcher(valuesByName.getOrDefault("ratelimit", ""));
        while (member.find()) {
            valuesByName.putIfAbsent("ratelimit-" + member.group(1), member.group(2));
        }
    }

    private void parseFixedWindow(String prefix) {
        valuesByName.computeIfPresent(
                prefix + "limit", (_, text) -> TRAILING_POLICIES.matcher(text).replaceFirst(""));
        Optional<Duration> reset = parseHeader(prefix + "reset-after", HeaderValues::parseSeconds)
                .or(() -> parseHeader(prefix + "reset", HeaderValues::parseDecimal)
                        .map(this::toResetDelay));
        String name = valuesByName.getOrDefault(
                "x-ratelimit-resource", valuesByName.getOrDefault("x-ratelimit-bucket", "default"));
        addQuota(name, prefix + "limit", prefix + "remaining", reset, false);
    }

    private void addQuota(
            String name, String limitHeader, String remainingHeader, Optional<Duration> reset, boolean continuous) {
        long limit = parseHeader(limitHeader, HeaderValues::parseCount).orElse(UNKNOWN);
        long resetNanos = reset.map(Clock::toNanos).orElse(UNKNOWN);
        Unit unit = remainingHeader.contains("tokens") ? Unit.WEIGHT : Unit.REQUESTS;
        parseHeader(remainingHeader, HeaderValues::parseCount)
                .ifPresent(remaining ->
                        quotas.add(new AnnouncedQuota(name, unit, limit, remaining, resetNanos, continuous)));
    }

    private void parseIetfQuotas() {
        Map<String, Map<String, String>> policies = parseIetfList("ratelimit-policy", "q", "w");
        parseIetfList("ratelimit", "r", "t").forEach((name, state) -> {
            Map<String, String> policy = policies.getOrDefault(name, Map.of());
            Unit unit = switch (policy.getOrDefault("qu", "requests")) {
                case "requests" -> Unit.REQUESTS;
                case "concurrent-requests" -> Unit.CONCURRENCY;
                default -> Unit.WEIGHT;
            };
            long resetNanos = HeaderValues.parseSeconds(state.getOrDefault("t", policy.getOrDefault("w", "")))
                    .map(Clock::toNanos)
                    .orElse(UNKNOWN);
            quotas.add(new AnnouncedQuota(name, unit, getCount(policy, "q"), getCount(state, "r"), resetNanos, false));
        });
    }

    private Map<String, Map<String, String>> parseIetfList(String header, String requiredKey, String optionalKey) {
        return parseHeader(
                        header,
                        text -> StructuredFieldList.parseItems(text)
                                .filter(items -> items.values().stream()
                                        .allMatch(item -> getCount(item, requiredKey) != UNKNOWN
                                                && (!item.containsKey(optionalKey)
                                                        || getCount(item, optionalKey) != UNKNOWN))))
                .orElse(Map.of());
    }

    private static long getCount(Map<String, String> parameters, String key) {
        return HeaderValues.parseCount(parameters.getOrDefault(key, "")).orElse(UNKNOWN);
    }

    private Duration toResetDelay(double reset) {
        long millis = Math.round(reset >= MIN_EPOCH_MILLIS ? reset : reset * 1000);
        return reset < MIN_EPOCH_SECONDS ? Duration.ofMillis(millis) : getDelayUntil(Instant.ofEpochMilli(millis));
    }

    private Duration getDelayUntil(Instant time) {
        if (responseTime == null) {
            responseTime = parseHeader("date", HeaderValues::parseHttpDate).orElseGet(Instant::now);
        }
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
