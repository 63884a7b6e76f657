package dev.inflight.pushback;

import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * How many calls a server works on at once, and what it does with more.
 *
 * @param steps the capacity from each time on, in nanoseconds since the job began
 * @param queueTimeoutNanos the time in the queue after which a call fails
 * @param autoscaleNanos the interval at which the capacity follows the load, up to four times {@code steps}; or 0
 */
public record Capacity(
        NavigableMap<Long, Integer> steps, OverloadPolicy overloadPolicy, long queueTimeoutNanos, long autoscaleNanos) {
    static final Capacity UNLIMITED = of(Integer.MAX_VALUE, OverloadPolicy.THROTTLED);

    /** What becomes of a call past the capacity. */
    public enum OverloadPolicy {
        THROTTLED,
        /** It fails at once with a retryable error. */
        FAILED,
        QUEUED,
        /** It is served, but takes longer by the square of the overload, so the server gets less done. */
        SLOWED
    }

    public Capacity(Map<Long, Integer> steps, OverloadPolicy overloadPolicy) {
        this(new TreeMap<>(steps), overloadPolicy, Long.MAX_VALUE, 0);
    }

    public static Capacity of(int calls, OverloadPolicy overloadPolicy) {
        return new Capacity(Map.of(0L, calls), overloadPolicy);
    }

    int getLimitAt(long nanos) {
        return Objects.requireNonNull(steps.floorEntry(nanos)).getValue();
    }
}
