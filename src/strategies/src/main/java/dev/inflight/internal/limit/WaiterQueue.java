package dev.inflight.internal.limit;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Waiters by falling rank, and in order of arrival within a rank. The limiter's lock guards it. */
@SuppressWarnings("ReferenceEquality") // Waiters have identity.
final class WaiterQueue {
    private final NavigableMap<Long, SequencedSet<PermitWaiter>> waitersByRank = new TreeMap<>();
    /** The waiters inside an attempt that holds a permit of the same limiter. */
    private final Set<PermitWaiter> nested = new LinkedHashSet<>();
    /** A waiter that goes before all others, because it is deadlocked or must probe the server. */
    private @Nullable PermitWaiter promoted;

    private int size;

    int size() {
        return size;
    }

    Set<PermitWaiter> getNested() {
        return nested;
    }

    boolean isPromoted(PermitWaiter waiter) {
        return waiter == promoted;
    }

    void promote(PermitWaiter waiter) {
        promoted = waiter;
    }

    void promoteFirstUnthrottled() {
        promoted = waitersByRank.values().stream()
                .flatMap(Set::stream)
                .filter(waiter -> !waiter.throttled)
                .findFirst()
                .orElse(promoted);
    }

    @Nullable
    PermitWaiter peek() {
        if (promoted != null || size == 0) {
            return promoted;
        }
        for (SequencedSet<PermitWaiter> waiters : waitersByRank.values()) {
            if (!waiters.isEmpty()) {
                return waiters.getFirst();
            }
        }
        return null;
    }

    /** Returns up to {@code maxCount} waiters in the order of service. */
    List<PermitWaiter> getFirst(int maxCount) {
        if (promoted != null && maxCount < Integer.MAX_VALUE) {
            return new ArrayList<>(List.of(promoted));
        }
        List<PermitWaiter> first = new ArrayList<>(Math.min(size, maxCount));
        for (Set<PermitWaiter> waiters : waitersByRank.values()) {
            for (PermitWaiter waiter : waiters) {
                first.add(waiter);
                if (first.size() == maxCount) {
                    return first;
                }
            }
        }
        return first;
    }

    void add(PermitWaiter waiter, boolean atFront, boolean isNested) {
        SequencedSet<PermitWaiter> waiters = waitersByRank.computeIfAbsent(-waiter.rank, _ -> new LinkedHashSet<>());
        if (atFront) {
            waiters.addFirst(waiter);
        } else {
            waiters.add(waiter);
        }
        if (isNested) {
            nested.add(waiter);
        }
        size++;
    }

    /** Returns whether the waiter was queued. */
    boolean remove(PermitWaiter waiter) {
        Set<PermitWaiter> waiters = waitersByRank.get(-waiter.rank);
        if (waiters == null || !waiters.remove(waiter)) {
            return false;
        }
        if (waiters.isEmpty() && waitersByRank.size() > 1) {
            waitersByRank.remove(-waiter.rank);
        }
        nested.remove(waiter);
        promoted = promoted == waiter ? null : promoted;
        size--;
        return true;
    }
}
