package dev.inflight.internal.quota;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.quota.QuotaTracker.Grant;
import dev.inflight.internal.quota.QuotaTracker.Usage;
import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AnnouncedQuota.Unit;
import dev.inflight.spi.AttemptReport;
import java.util.concurrent.TimeUnit;

/**
 * A lower bound on what remains of one announced quota.
 *
 * <ul>
 *   <li>A token bucket has what the response of the latest grant announced, less the later grants, plus the refill since
 *       that response. Its refill rate is {@code (limit - remaining) / reset}.
 *   <li>A fixed window has the least that concurrent responses announced, less the calls in flight. After its reset, one
 *       call probes the new window.
 * </ul>
 *
 * <p>The cost of a call is measured, as the quota consumed between responses per call or per weight granted. So weights
 * need not be in the quota's unit, and other clients' use raises the cost and with it the reserve.
 */
final class QuotaEstimate {
    private static final long DEFAULT_RESET_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** The measured cost is an exponential average over about this many calls. */
    private static final double COST_AVERAGE_CALL_COUNT = 50;
    /** How many calls' uncertain cost is left unused. */
    private static final double RESERVED_CALL_COUNT = 6;

    /** Reordering alone can raise a request's measured cost this far, so only the excess indicates another client. */
    private static final double MAX_REORDERED_COST = 1.1;

    private static final double MAX_RESERVED_SHARE = 0.25;
    /** The share of a window's remainder that may be in flight, which leaves room for an undetected client. */
    private static final double MAX_IN_FLIGHT_SHARE = 0.75;

    private AnnouncedQuota quota;
    private Grant grant;
    private long responseNanos;
    private long resetNanos;
    private double refillPerNano;
    /** The cost of calls that have ended since the response without announcing this quota. */
    private double unannouncedCost;

    private double consumedSum;
    private double grantedSum;
    private double costPerUnit;

    QuotaEstimate(AnnouncedQuota quota, Grant grant, long nowNanos) {
        this.quota = quota;
        this.grant = grant;
        accept(quota, grant, nowNanos);
        // An upper bound, since everything that is missing may have been this call's.
        double usedCost = Math.max(1, quota.limit() - quota.remaining());
        costPerUnit = isWeighted() ? usedCost / Math.max(1, grant.weight()) : 1;
    }

    boolean isReset(long nowNanos) {
        return nowNanos >= resetNanos;
    }

    void chargeUnannounced(Grant endedGrant) {
        unannouncedCost += getCost(1, endedGrant.weight());
    }

    void update(AnnouncedQuota announced, Grant newGrant, long nowNanos) {
        boolean decreased = announced.remaining() < quota.remaining();
        boolean newer = isTokenBucket()
                ? newGrant.totalCount() >= grant.totalCount() || newGrant.nanos() >= responseNanos
                : decreased || newGrant.nanos() >= responseNanos;
        if (!newer) {
            return;
        }
        boolean sameWindow = !isTokenBucket() && decreased && !isReset(nowNanos);
        if (isTokenBucket() || sameWindow) {
            measureCost(announced, newGrant);
        }
        long previousResetNanos = resetNanos;
        accept(announced, newGrant, nowNanos);
        if (sameWindow) {
            // Rounding and latency only make a reset seem later.
            resetNanos = Math.min(resetNanos, previousResetNanos);
        }
    }

    /** Returns the earliest time for a start, or {@link Clock#NEVER} if it must wait for a response. */
    long getReadyNanos(long weight, Usage usage) {
        boolean idle = usage.inFlightCount() == 0;
        if (quota.unit() == Unit.CONCURRENCY) {
            return idle || usage.inFlightCount() < Math.max(quota.limit(), quota.remaining()) ? 0 : Clock.NEVER;
        }
        double cost = getCost(1, weight);
        // A weighted call is uncertain twice: its own cost varies, and so does the measured average.
        double uncertainCost = isWeighted() ? 2 * cost : Math.max(0, cost - MAX_REORDERED_COST);
        double size = Math.max(quota.limit(), quota.remaining());
        double reserve = Math.min(MAX_RESERVED_SHARE * size, RESERVED_CALL_COUNT * uncertainCost);
        double inFlightCost = getCost(usage.inFlightCount(), usage.inFlightWeight());
        if (isTokenBucket()) {
            double laterCost =
                    getCost(usage.totalCount() - grant.totalCount(), usage.totalWeight() - grant.totalWeight());
            if (isWeighted()) {
                // Output tokens are charged as a call ends, so the response may not include earlier grants either.
                laterCost = Math.max(laterCost, inFlightCost);
            }
            double deficit = Math.min(size, cost + reserve) + laterCost - quota.remaining();
            if (deficit <= 0) {
                return 0;
            }
            long refilledNanos =
                    responseNanos + Math.min((long) Math.ceil(deficit / refillPerNano), Clock.MAX_DURATION_NANOS);
            // Refill beyond the bucket's size is lost, so more than that is never granted between responses.
            return laterCost + cost <= size ? refilledNanos : getProbeNanos(usage);
        }
        double available = quota.remaining() - unannouncedCost - Math.floor(reserve);
        // A lone call must fit a new window whatever was measured, or its cost would never be measured again.
        double loneCost = isWeighted() ? Math.min(cost, size / 2) : 1;
        boolean fits = idle ? loneCost <= available : inFlightCost + cost <= MAX_IN_FLIGHT_SHARE * available;
        return fits ? 0 : getProbeNanos(usage);
    }

    private long getProbeNanos(Usage usage) {
        return usage.inFlightCount() == 0 || usage.lastGrantNanos() < resetNanos ? resetNanos : Clock.NEVER;
    }

    private void accept(AnnouncedQuota announced, Grant newGrant, long nowNanos) {
        quota = announced;
        grant = newGrant;
        responseNanos = nowNanos;
        unannouncedCost = 0;
        long delayNanos = announced.resetNanos();
        resetNanos = nowNanos + (delayNanos == AttemptReport.UNKNOWN ? DEFAULT_RESET_NANOS : delayNanos);
        if (announced.continuous() && delayNanos > 0 && announced.limit() > announced.remaining()) {
            refillPerNano = (double) (announced.limit() - announced.remaining()) / delayNanos;
        }
    }

    private void measureCost(AnnouncedQuota announced, Grant newGrant) {
        long callCount = newGrant.totalCount() - grant.totalCount();
        long grantedUnits = isWeighted() ? newGrant.totalWeight() - grant.totalWeight() : callCount;
        double refill = refillPerNano * (newGrant.nanos() - grant.nanos());
        if (isTokenBucket() && callCount <= 1) {
            refill = Math.min(refill, (double) (quota.limit() - quota.remaining()));
        }
        double decay = Math.exp(-Math.max(0, callCount) / COST_AVERAGE_CALL_COUNT);
        consumedSum = decay * consumedSum + quota.remaining() + refill - announced.remaining();
        grantedSum = decay * grantedSum + grantedUnits;
        if (grantedSum > 0 && consumedSum > 0) {
            costPerUnit = Math.max(isWeighted() ? 0 : 1, consumedSum / grantedSum);
        }
    }

    private double getCost(long callCount, long weight) {
        return costPerUnit * Math.max(0, isWeighted() ? weight : callCount);
    }

    private boolean isWeighted() {
        return quota.unit() == Unit.WEIGHT;
    }

    private boolean isTokenBucket() {
        return quota.continuous() && refillPerNano > 0;
    }
}
