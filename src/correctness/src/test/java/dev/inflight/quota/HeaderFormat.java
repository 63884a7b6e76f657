package dev.inflight.quota;

import dev.inflight.quota.ServerQuota.Resource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;

/** How each vendor announces a quota, with that vendor's rounding. */
public enum HeaderFormat implements QuotaServer.HeaderWriter {
    OPENAI,
    ANTHROPIC,
    GITHUB,
    DISCORD,
    IETF;

    @Override
    public void addHeaders(ServerQuota quota, Instant now, Map<String, String> headers) {
        long resetNanos = quota.getDelayNanos(quota.limit);
        long resetMillis = Math.ceilDiv(resetNanos, 1_000_000);
        Instant resetTime = now.plusNanos(resetNanos + 999_999_999).truncatedTo(ChronoUnit.SECONDS);
        boolean countsRequests = quota.resource == Resource.REQUESTS;
        String limit = Long.toString(quota.limit);
        String remaining = Long.toString(quota.getRemaining());
        switch (this) {
            case OPENAI -> LoopbackQuotaServer.addOpenAiHeaders(quota, headers);
            case ANTHROPIC -> {
                String prefix = "anthropic-ratelimit-"
                        + quota.resource.name().toLowerCase(Locale.ROOT).replace('_', '-');
                headers.put(prefix + "-limit", limit);
                headers.put(
                        prefix + "-remaining",
                        countsRequests ? remaining : Long.toString(1000 * Math.round(quota.getRemaining() / 1e3)));
                headers.put(prefix + "-reset", resetTime.toString());
            }
            case GITHUB, DISCORD -> {
                headers.put("X-RateLimit-Limit", limit);
                headers.put("X-RateLimit-Remaining", remaining);
                headers.put("X-RateLimit-Reset", Long.toString(resetTime.getEpochSecond()));
                if (this == DISCORD) {
                    headers.put("X-RateLimit-Reset-After", Double.toString(resetMillis / 1e3));
                }
            }
            case IETF -> {
                long windowSeconds = quota.periodNanos / 1_000_000_000;
                String name = "\"per" + windowSeconds + "s\"";
                headers.merge(
                        "RateLimit-Policy", name + ";q=" + limit + ";w=" + windowSeconds, HeaderFormat::joinItems);
                headers.merge(
                        "RateLimit",
                        name + ";r=" + remaining + ";t=" + Math.ceilDiv(resetMillis, 1000),
                        HeaderFormat::joinItems);
            }
        }
    }

    private static String joinItems(String first, String second) {
        return first + ", " + second;
    }
}
