package dev.inflight.quota;

import dev.inflight.quota.ServerQuota.Resource;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The accounting of a server with quotas. It has no clock and no transport, and its caller serializes the calls.
 *
 * @param startTime what the server's own clock shows at time 0
 */
public record QuotaServer(HeaderWriter format, List<ServerQuota> quotas, Instant startTime) {
    /** A call's actual cost. */
    public record Call(long inputTokens, long outputTokens) {}

    /** Announces a quota in one vendor's format. */
    public interface HeaderWriter {
        void addHeaders(ServerQuota quota, Instant now, Map<String, String> headers);
    }

    /** Charges an arriving call and returns 0, or charges nothing and returns the delay until the call would fit. */
    public long admitCall(Call call, long nowNanos) {
        long delayNanos = 0;
        for (ServerQuota quota : quotas) {
            quota.advanceTo(nowNanos);
            long requiredAmount = quota.resource == Resource.OUTPUT_TOKENS ? 1 : quota.getCost(call);
            delayNanos = Math.max(delayNanos, quota.getDelayNanos(requiredAmount));
        }
        if (delayNanos == 0) {
            chargeCall(call, false, nowNanos);
        }
        return delayNanos;
    }

    public void finishCall(Call call, long nowNanos) {
        chargeCall(call, true, nowNanos);
    }

    public Map<String, String> createHeaders(long nowNanos) {
        Instant now = startTime.plusNanos(nowNanos);
        Map<String, String> headers = new HashMap<>();
        headers.put("Date", DateTimeFormatter.RFC_1123_DATE_TIME.format(now.atOffset(ZoneOffset.UTC)));
        for (ServerQuota quota : quotas) {
            quota.advanceTo(nowNanos);
            format.addHeaders(quota, now, headers);
        }
        return headers;
    }

    /** Returns when the last call starts for a client without latency that knows the server's state. */
    public long getMinLastStartNanos(List<Call> calls, double otherShare) {
        QuotaServer copy = new QuotaServer(
                format,
                quotas.stream().map(quota -> quota.createCopy(otherShare)).toList(),
                startTime);
        long nowNanos = 0;
        for (Call call : calls) {
            for (long delayNanos; (delayNanos = copy.admitCall(call, nowNanos)) > 0; ) {
                nowNanos += delayNanos;
            }
            copy.finishCall(call, nowNanos);
        }
        return nowNanos;
    }

    private void chargeCall(Call call, boolean finished, long nowNanos) {
        for (ServerQuota quota : quotas) {
            if ((quota.resource == Resource.OUTPUT_TOKENS) == finished) {
                quota.advanceTo(nowNanos);
                quota.consume(quota.getCost(call));
            }
        }
    }
}
