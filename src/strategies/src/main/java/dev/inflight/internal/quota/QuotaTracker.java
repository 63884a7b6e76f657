package dev.inflight.internal.quota;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The quotas that a server has announced to one limit, and the counters of grants from which each {@link QuotaEstimate}
 * infers what its latest response does not include. Its provider's lock guards it.
 */
public final class QuotaTracker {
    /** Bounds the memory for a server that announces ever new names. */
    private static final int MAX_QUOTA_COUNT = 32;
    /** A later reset is not awaited: the server's throttling then fails the inputs, instead of the job hanging. */
    private static final long MAX_RESET_NANOS = TimeUnit.HOURS.toNanos(25);

    /** A permit's grant. The totals are those of all grants up to and including it. */
    public record Grant(long nanos, long weight, long totalCount, long totalWeight) {}

    /** The counters now. Totals may overflow, so only their differences are meaningful. */
    record Usage(int inFlightCount, long inFlightWeight, long totalCount, long totalWeight, long lastGrantNanos) {}

    private final Map<String, QuotaEstimate> estimatesByName = new HashMap<>();
    private int inFlightCount;
    private long inFlightWeight;
    private long grantedCount;
    private long grantedWeight;
    private long lastGrantNanos;

    public int getInFlightCount() {
        return inFlightCount;
    }

    public boolean isEmpty() {
        return estimatesByName.isEmpty();
    }

    public boolean isEvictable(long nowNanos) {
        return estimatesByName.values().stream().allMatch(estimate -> estimate.isReset(nowNanos));
    }

    /** With {@code deadlocked}, no permit is released before this start, so it cannot wait for a response. */
    public long getReadyNanos(long weight, boolean deadlocked) {
        Usage usage = deadlocked
                ? new Usage(0, 0, grantedCount, grantedWeight, lastGrantNanos)
                : new Usage(inFlightCount, inFlightWeight, grantedCount, grantedWeight, lastGrantNanos);
        long readyNanos = 0;
        for (QuotaEstimate estimate : estimatesByName.values()) {
            readyNanos = Math.max(readyNanos, estimate.getReadyNanos(weight, usage));
        }
        return readyNanos;
    }

    public Grant onGrant(long weight, long nowNanos) {
        inFlightCount++;
        inFlightWeight += weight;
        grantedCount++;
        grantedWeight += weight;
        lastGrantNanos = nowNanos;
        return new Grant(nowNanos, weight, grantedCount, grantedWeight);
    }

    public void onRelease(long weight, AttemptStatus status) {
        inFlightCount--;
        inFlightWeight -= weight;
        if (status == AttemptStatus.UNUSED) {
            grantedCount--;
            grantedWeight -= weight;
        }
    }

    /** A grant that needed no clock counts as made now. */
    public void onResponse(Grant granted, AttemptReport report, long nowNanos) {
        long grantNanos = granted.nanos() == AttemptReport.UNKNOWN ? nowNanos : granted.nanos();
        Grant grant = new Grant(grantNanos, granted.weight(), granted.totalCount(), granted.totalWeight());
        for (AnnouncedQuota quota : report.quotas()) {
            if (quota.resetNanos() > MAX_RESET_NANOS || quota.remaining() == AttemptReport.UNKNOWN) {
                continue;
            }
            QuotaEstimate estimate = estimatesByName.get(quota.name());
            if (estimate != null) {
                estimate.update(quota, grant, nowNanos);
            } else if (estimatesByName.size() < MAX_QUOTA_COUNT) {
                estimatesByName.put(quota.name(), new QuotaEstimate(quota, grant, nowNanos));
            }
        }
        // A quota that has been reset, and that a later call's response does not announce, no longer applies.
        estimatesByName.entrySet().removeIf(entry -> {
            if (report.quotas().stream().anyMatch(quota -> quota.name().equals(entry.getKey()))) {
                return false;
            }
            entry.getValue().chargeUnannounced(grant);
            return report.status() == AttemptStatus.SUCCEEDED
                    && entry.getValue().isReset(grant.nanos());
        });
    }
}
