package dev.inflight.internal.limit;

/**
 * The concurrency that an {@link OverloadController} allows. A reduction sets it to what is still in flight, so it settles
 * at a server's concurrency limit, and a false alarm costs one slot. It grows by one after a number of answers that rises
 * each time growth had to be undone. After a pause it doubles per round trip, up to three quarters of what it was.
 */
final class ConcurrencyWindow {
    private static final int UNLIMITED = Integer.MAX_VALUE;
    private static final int GROWTH_INTERVAL_FACTOR = 4;
    private static final int GROWTH_INTERVAL_DECAY_DIVISOR = 8;
    private static final int MIN_GROWTH_INTERVAL_BOUND = 16;
    private static final int UNLIMITED_MARGIN = 8;

    private int size = UNLIMITED;
    private int slowStartThreshold;
    private int growthInterval = 1;
    private int answersSinceChange;
    private boolean lastChangeWasGrowth;

    int getSize() {
        return size;
    }

    boolean isUnlimited() {
        return size == UNLIMITED;
    }

    /** Notes an answer. {@code overloadConcurrency} is what was in flight when the latest overload began. */
    void onAnswer(int overloadConcurrency) {
        if (size == UNLIMITED || (size >= slowStartThreshold && ++answersSinceChange < growthInterval)) {
            return;
        }
        if (lastChangeWasGrowth && size > slowStartThreshold) {
            growthInterval = Math.max(1, growthInterval - Math.ceilDiv(growthInterval, GROWTH_INTERVAL_DECAY_DIVISOR));
        }
        lastChangeWasGrowth = true;
        answersSinceChange = 0;
        if (++size > 2L * overloadConcurrency + UNLIMITED_MARGIN) {
            reset(UNLIMITED, 0);
        }
    }

    void reduceTo(int inFlight, int overloadConcurrency) {
        if (lastChangeWasGrowth) {
            long bound = Math.max(MIN_GROWTH_INTERVAL_BOUND, 2L * inFlight);
            growthInterval = (int) Math.min(bound, (long) GROWTH_INTERVAL_FACTOR * growthInterval);
            // A burst of throttles can empty more slots than the growth added, and those come back quickly.
            slowStartThreshold = Math.min(size, overloadConcurrency) - 1;
        }
        size = Math.min(size, inFlight);
        answersSinceChange = 0;
        lastChangeWasGrowth = false;
    }

    void beginSlowStart(int overloadConcurrency) {
        reset(1, overloadConcurrency - overloadConcurrency / 4);
    }

    void removeLimit() {
        reset(UNLIMITED, 0);
    }

    private void reset(int newSize, int threshold) {
        size = newSize;
        slowStartThreshold = threshold;
        growthInterval = Math.max(1, threshold);
        answersSinceChange = 0;
        lastChangeWasGrowth = false;
    }
}
