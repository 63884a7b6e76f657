package dev.inflight.internal.limit;

import org.jspecify.annotations.Nullable;

/**
 * An episode of throttles that name a long delay, with no evidence in between that the server answers. One such response
 * may concern its input alone, so the episode is <em>confirmed</em> only by an input of another key, or without keys by
 * any other input. The limiter's lock guards it.
 */
final class LongDelay {
    private final @Nullable Object firstKey;
    private final long firstSequence;
    private long lastGrantedSequence;
    private long endNanos;
    private boolean hasSeveralInputs;
    private boolean confirmed;
    private boolean refuted;

    LongDelay(@Nullable Object firstKey, long firstSequence) {
        this.firstKey = firstKey;
        this.firstSequence = firstSequence;
    }

    /** Adds a throttle that arrived when {@code grantCount} attempts had been granted. */
    void onThrottle(boolean isNewInput, @Nullable Object key, long grantCount, long delayEndNanos) {
        if (endNanos > 0 && isNewInput) {
            hasSeveralInputs = true;
            confirmed |= firstKey == null || !firstKey.equals(key);
        }
        lastGrantedSequence = grantCount;
        endNanos = Math.max(endNanos, delayEndNanos);
    }

    /** Notes an answer to the attempt of that sequence number, and returns whether the episode is over. */
    boolean onAnswer(long sequence, long nowNanos) {
        if (sequence <= firstSequence) {
            return false;
        }
        confirmed = false;
        // An attempt that was in flight beside the throttled ones may have reached the server before them.
        refuted = nowNanos < endNanos && sequence > lastGrantedSequence;
        return refuted || nowNanos >= endNanos;
    }

    boolean hasSeveralInputs() {
        return hasSeveralInputs;
    }

    boolean isConfirmed() {
        return confirmed;
    }

    /** Returns whether the server answered a later call within the delay, which therefore concerned the inputs alone. */
    boolean isRefuted() {
        return refuted;
    }
}
