package dev.inflight.redis;

import java.util.concurrent.TimeUnit;

/**
 * A provider's part of the limit on calls in flight. A slot stays in the process from one call to the next, until Redis
 * assigns it to another client or there is no demand for it. The provider's lock guards it.
 */
final class Slots {
    private static final long PEAK_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private int inFlight;
    /** What Redis counts for this client. */
    private int heldCount;
    /** How many it may use, which is {@code turnCount} until {@code turnEndNanos}. */
    private int shareCount;

    private int turnCount;
    private long turnEndNanos;
    private boolean denied;

    private int peakInFlight;
    private long peakStartNanos;
    /** Keeps waiters that a rate delays from claiming slots that would stay idle. */
    private int maxDemand = Integer.MAX_VALUE;

    private double meanCallNanos = Double.POSITIVE_INFINITY;

    int getInFlight() {
        return inFlight;
    }

    int getHeldCount() {
        return heldCount;
    }

    int getFreeCount(long nowNanos) {
        return Math.max(0, getUsableCount(nowNanos) - inFlight);
    }

    int getDemand(int waiterCount) {
        return Math.clamp(maxDemand, inFlight, inFlight + waiterCount);
    }

    /** Returns how many calls are expected to end in a time span. A tenth of one counts as one. */
    int getExpectedReleaseCount(long spanNanos, long nowNanos) {
        return (int) Math.min((double) getUsableCount(nowNanos) * spanNanos / meanCallNanos + 0.9, Short.MAX_VALUE);
    }

    /** Returns whether asking can bring more. After a denial, Redis sends a message when it can. */
    boolean needsMore(int waiterCount, long nowNanos) {
        return !denied && getDemand(waiterCount) > Math.max(inFlight, getUsableCount(nowNanos));
    }

    /** Returns when an idle slot is owed to another client. */
    long getReturnNanos() {
        if (heldCount > Math.max(inFlight, turnCount)) {
            return 0;
        }
        return heldCount > Math.max(inFlight, shareCount) ? turnEndNanos : Long.MAX_VALUE;
    }

    void take() {
        inFlight++;
        peakInFlight = Math.max(peakInFlight, inFlight);
        maxDemand = inFlight >= maxDemand ? Integer.MAX_VALUE : maxDemand;
    }

    void release() {
        inFlight--;
    }

    void recordCall(long durationNanos) {
        meanCallNanos =
                Double.isInfinite(meanCallNanos) ? durationNanos + 1 : (7 * meanCallNanos + durationNanos + 1) / 8;
    }

    /** Gives up the idle slots that are owed or not needed, before a report. */
    void returnSurplus(int waiterCount, long nowNanos) {
        if (waiterCount == 0 || nowNanos - peakStartNanos >= PEAK_INTERVAL_NANOS) {
            maxDemand = waiterCount > 0 && peakInFlight < heldCount ? peakInFlight + 1 : Integer.MAX_VALUE;
            peakInFlight = inFlight;
            peakStartNanos = nowNanos;
        }
        heldCount = Math.max(inFlight, Math.min(getUsableCount(nowNanos), getDemand(waiterCount)));
    }

    void update(ScriptReply reply, int requestedCount, long newTurnEndNanos) {
        heldCount = reply.heldSlotCount();
        shareCount = reply.shareSlotCount();
        turnCount = reply.turnSlotCount();
        turnEndNanos = newTurnEndNanos;
        denied = turnCount < requestedCount && reply.blockedUntilMicros() <= reply.nowMicros();
    }

    /** Stops using the slots, because their lease has ended. */
    void forfeit() {
        heldCount = 0;
        denied = false;
    }

    private int getUsableCount(long nowNanos) {
        return Math.min(heldCount, nowNanos < turnEndNanos ? turnCount : shareCount);
    }
}
