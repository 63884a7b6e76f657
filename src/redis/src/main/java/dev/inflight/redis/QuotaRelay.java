package dev.inflight.redis;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitProvider;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Shares announced quotas. The library's own provider estimates what remains of them, and is told this process's share
 * of each announcement. Redis relays the latest ones to processes that have had no response since. The provider's lock
 * guards it.
 */
final class QuotaRelay {
    private static final long STALE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A quota, and the local time of the response that announced it. */
    record Announcement(AnnouncedQuota quota, long nanos) {}

    private final Map<String, Announcement> unreported = new HashMap<>();
    private long latestNanos = -Long.MAX_VALUE / 2;
    private boolean hasAnnouncements;
    private int busyCount = 1;
    private int busyRank;

    /** Returns the report for the local provider. */
    AttemptReport onResponse(AttemptReport report, long nowNanos) {
        if (report.quotas().isEmpty()) {
            return report;
        }
        latestNanos = nowNanos;
        hasAnnouncements = true;
        report.quotas().forEach(quota -> unreported.put(quota.name(), new Announcement(quota, nowNanos)));
        List<AnnouncedQuota> shares =
                report.quotas().stream().map(quota -> getShare(quota, 0)).toList();
        return new AttemptReport(report.status(), report.pauseNanos(), report.actualWeight(), shares);
    }

    List<Announcement> drainUnreported() {
        List<Announcement> drained = List.copyOf(unreported.values());
        unreported.clear();
        return drained;
    }

    void updateShare(ScriptReply reply) {
        busyCount = reply.busyCount();
        busyRank = reply.busyRank();
    }

    /** Passes other processes' announcements to {@code local}, unless its own responses keep it up to date. */
    void relayTo(PermitProvider local, ScriptReply reply, boolean idle, long nowNanos) {
        List<Announcement> newer = reply.quotas().stream()
                .map(relayed -> new Announcement(
                        relayed.quota(), nowNanos - 1000 * (reply.nowMicros() - relayed.responseMicros())))
                .filter(announcement -> announcement.nanos() > latestNanos + (idle ? 0 : STALE_NANOS))
                .toList();
        if (newer.isEmpty()) {
            return;
        }
        List<AnnouncedQuota> shares = newer.stream()
                .map(announcement -> getShare(announcement.quota(), nowNanos - announcement.nanos()))
                .toList();
        // A first announcement is attributed to its call, so this weight makes weights count in the quota's unit.
        long usedWeight = shares.stream()
                .filter(quota -> !hasAnnouncements && quota.unit() == AnnouncedQuota.Unit.WEIGHT)
                .mapToLong(quota -> Math.max(1, quota.limit() - quota.remaining()))
                .max()
                .orElse(0);
        Permit permit = local.tryAcquire(usedWeight);
        if (permit != null) {
            permit.release(new AttemptReport(AttemptStatus.IGNORED, 0, AttemptReport.UNKNOWN, shares));
            latestNanos = nowNanos;
            hasAnnouncements = true;
        }
    }

    private AnnouncedQuota getShare(AnnouncedQuota quota, long ageNanos) {
        // A bucket's refill rate is derived from its reset time, which therefore stays.
        long resetNanos = quota.resetNanos() <= 0 || quota.continuous()
                ? quota.resetNanos()
                : Math.max(0, quota.resetNanos() - ageNanos);
        return new AnnouncedQuota(
                quota.name(),
                quota.unit(),
                getShare(quota.limit()),
                getShare(quota.remaining()),
                resetNanos,
                quota.continuous());
    }

    /** The shares of all ranks add up to {@code amount}. */
    private long getShare(long amount) {
        return amount == AttemptReport.UNKNOWN ? amount : amount / busyCount + (busyRank < amount % busyCount ? 1 : 0);
    }
}
