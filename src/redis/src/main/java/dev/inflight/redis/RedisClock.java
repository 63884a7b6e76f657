package dev.inflight.redis;

/**
 * Bounds on the offset of Redis's clock from this process's. Redis read its clock between a request and its reply, so
 * each exchange narrows them, at best to one round trip. The provider's lock guards it.
 */
final class RedisClock {
    /** The clocks may drift apart by 200 parts per million. */
    private static final long DRIFT_DIVISOR = 5000;

    private long minOffsetNanos;
    private long maxOffsetNanos;
    private long updateNanos;
    private long roundTripNanos;

    void update(long redisMicros, long sentNanos, long receivedNanos) {
        long redisNanos = redisMicros * 1000;
        long driftNanos = (receivedNanos - updateNanos) / DRIFT_DIVISOR;
        minOffsetNanos = Math.max(minOffsetNanos - driftNanos, redisNanos - receivedNanos);
        maxOffsetNanos = Math.min(maxOffsetNanos + driftNanos, redisNanos - sentNanos);
        if (minOffsetNanos > maxOffsetNanos) {
            // This is the first reply, or the clock has been set.
            minOffsetNanos = redisNanos - receivedNanos;
            maxOffsetNanos = redisNanos - sentNanos;
        }
        long sampleNanos = receivedNanos - sentNanos;
        roundTripNanos = isKnown() ? Math.min(sampleNanos, (7 * roundTripNanos + sampleNanos) / 8) : sampleNanos;
        updateNanos = receivedNanos;
    }

    boolean isKnown() {
        return updateNanos != 0;
    }

    /** Returns the recent round trip time, which follows a decrease at once and an increase slowly. */
    long getRoundTripNanos() {
        return roundTripNanos;
    }

    long getUncertaintyNanos() {
        return maxOffsetNanos - minOffsetNanos;
    }

    /** Returns the local time from which Redis's clock has certainly reached {@code redisMicros}. */
    long getLatestNanos(long redisMicros) {
        return Math.max(0, redisMicros * 1000 - minOffsetNanos);
    }

    /** Returns the local time until which Redis's clock has certainly not passed {@code redisMicros}. */
    long getEarliestNanos(long redisMicros) {
        return Math.max(0, redisMicros * 1000 - maxOffsetNanos);
    }

    /** Returns the latest time that Redis's clock can show at {@code localNanos}. */
    long getLatestMicros(long localNanos) {
        return Math.ceilDiv(localNanos + maxOffsetNanos, 1000);
    }
}
