package dev.inflight.redis;

import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.RateConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The result of {@code limit.lua}.
 *
 * @param reserveCount permits of weight 1 that were granted ahead of demand
 * @param contended whether another client waits
 * @param reusableCount while the client holds no more than this, it may pass permits on without asking
 * @param epoch identifies the state, and changes when Redis has lost it
 * @param usedUnits what all clients have used of each rate, by its id, from which lost state is restored
 */
record ScriptReply(
        int grantCount,
        int reserveCount,
        long retryDelayNanos,
        long pauseNanos,
        int concurrencyLimit,
        boolean contended,
        boolean allowsReserve,
        int reusableCount,
        long epoch,
        long nowMicros,
        Map<String, Long> usedUnits) {
    static final ScriptReply NONE = new ScriptReply(0, 0, 0, 0, Integer.MAX_VALUE, false, false, 0, 0, 0, Map.of());

    private static final int FIXED_VALUE_COUNT = 10;

    static boolean isUnknownFormat(List<Long> values) {
        return values.getFirst() < 0;
    }

    static ScriptReply parse(List<Long> values, List<RateConfig> rates) {
        Map<String, Long> usedUnits = new HashMap<>();
        for (int index = 0; index < rates.size(); index++) {
            usedUnits.put(ScriptRequest.getRateId(rates.get(index)), values.get(FIXED_VALUE_COUNT + index));
        }
        return new ScriptReply(
                values.get(0).intValue(),
                values.get(1).intValue(),
                values.get(2) < 0 ? PermitGrant.UNTIL_RELEASE : TimeUnit.MICROSECONDS.toNanos(values.get(2)),
                TimeUnit.MICROSECONDS.toNanos(values.get(3)),
                values.get(4).intValue(),
                values.get(5) == 1,
                values.get(6) == 1,
                values.get(7).intValue(),
                values.get(8),
                values.get(9),
                usedUnits);
    }
}
