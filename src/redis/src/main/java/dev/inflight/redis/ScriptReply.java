package dev.inflight.redis;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.RateConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The result of {@code limit.lua}. Times in microseconds are by Redis's clock.
 *
 * @param blockedUntilMicros the end of a pause or a recovery
 * @param shareSlotCount how many slots the client may use, which is {@code turnSlotCount} until {@code turnEndMicros}
 * @param meanConcurrency the mean of the busy clients' adaptive estimates, or 0; likewise {@code meanRatePerSecond}
 * @param busyRank the client's index among the {@code busyCount} clients that have demand
 * @param mayEvict whether the server's {@code maxmemory-policy} can delete the limit
 * @param leadNanos how long before their reservations end the clients ask for more
 * @param startMicros the reserved start of each of the first weights
 * @param usedCosts what all clients have used of each rate, by its id, from which lost state is restored
 * @param quotas the latest announcements that other clients received
 */
record ScriptReply(
        long nowMicros,
        long pauseEndMicros,
        long blockedUntilMicros,
        int concurrencyLimit,
        int heldSlotCount,
        int shareSlotCount,
        int turnSlotCount,
        long turnEndMicros,
        double meanConcurrency,
        double meanRatePerSecond,
        int busyCount,
        int busyRank,
        boolean mayEvict,
        long leadNanos,
        long nextRequestMicros,
        List<Long> startMicros,
        Map<String, Long> usedCosts,
        List<RelayedQuota> quotas) {
    static final ScriptReply NONE = new ScriptReply(
            0, 0, 0, Integer.MAX_VALUE, 0, 0, 0, 0, 0, 0, 1, 0, false, 0, 0, List.of(), Map.of(), List.of());

    record RelayedQuota(AnnouncedQuota quota, long responseMicros) {}

    static ScriptReply parse(List<?> values, List<RateConfig> rates) {
        Map<String, Long> usedCosts = new HashMap<>();
        for (int index = 0; index < rates.size(); index++) {
            usedCosts.put(ScriptRequest.getRateId(rates.get(index)), getLong((List<?>) values.get(17), index));
        }
        return new ScriptReply(
                getLong(values, 0),
                getLong(values, 1),
                getLong(values, 2),
                (int) getLong(values, 3),
                (int) getLong(values, 4),
                (int) getLong(values, 5),
                (int) getLong(values, 6),
                getLong(values, 7),
                getLong(values, 8) / 1000.0,
                getLong(values, 9) / 1000.0,
                (int) getLong(values, 10),
                (int) getLong(values, 11),
                getLong(values, 12) == 1,
                getLong(values, 13) * 1000,
                getLong(values, 14),
                ((List<?>) values.get(16))
                        .stream()
                                .map(delay -> getLong(values, 15) + (Long) delay)
                                .toList(),
                usedCosts,
                ((List<?>) values.get(18))
                        .stream().map(fields -> parseQuota((List<?>) fields)).toList());
    }

    private static RelayedQuota parseQuota(List<?> fields) {
        AnnouncedQuota quota = new AnnouncedQuota(
                (String) fields.get(0),
                AnnouncedQuota.Unit.valueOf((String) fields.get(1)),
                getLong(fields, 2),
                getLong(fields, 3),
                Math.max(AttemptReport.UNKNOWN, getLong(fields, 4) * 1000),
                getLong(fields, 5) == 1);
        return new RelayedQuota(quota, getLong(fields, 6));
    }

    private static long getLong(List<?> values, int index) {
        return (Long) values.get(index);
    }
}
