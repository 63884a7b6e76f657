package dev.inflight.pushback;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * How many calls a server works on at once, and what it does with more.
 *
 * @param steps the capacity from each time on, in nanoseconds since the job began
 */
public record Capacity(NavigableMap<Long, Integer> steps, OverloadPolicy overloadPolicy) {
    static final Capacity UNLIMITED = of(Integer.MAX_VALUE, OverloadPolicy.THROTTLED);

    /** What becomes of a call past the capacity. */
    public enum OverloadPolicy {
        THROTTLED,
        QUEUED,
        /** It is served, but takes longer by the square of the overload, so the server gets less done. */
        SLOWED
    }

    public Capacity {
        steps = Collections.unmodifiableNavigableMap(new TreeMap<>(steps));
    }

    public static Capacity of(int calls, OverloadPolicy overloadPolicy) {
        return new Capacity(new TreeMap<>(Map.of(0L, calls)), overloadPolicy);
    }

    int getLimitAt(long nanos) {
        return Objects.requireNonNull(steps.floorEntry(nanos)).getValue();
    }

    /** The next time at which it changes, or {@link Long#MAX_VALUE}. */
    long getNextChangeNanos(long nanos) {
        return Objects.requireNonNullElse(steps.higherKey(nanos), Long.MAX_VALUE);
    }
}
