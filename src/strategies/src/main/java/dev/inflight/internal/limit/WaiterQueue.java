package dev.inflight.internal.limit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Waiters by falling rank, and in order of arrival within a rank. The limiter's lock guards it. */
final class WaiterQueue {
    private static final class Level {
        private final long rank;
        private @Nullable PermitWaiter first;
        private @Nullable PermitWaiter last;

        Level(long rank) {
            this.rank = rank;
        }
    }

    /** The highest rank that has waiters. It is not in the map, which most limits therefore never create. */
    private @Nullable Level top;

    private @Nullable NavigableMap<Long, Level> lowerLevels;
    private int size;
    private int nestedCount;

    int size() {
        return size;
    }

    boolean hasNestedWaiters() {
        return nestedCount > 0;
    }

    @Nullable
    PermitWaiter getFirst() {
        return top == null ? null : top.first;
    }

    /** Returns the waiter after this one, in the order of service. */
    @Nullable
    PermitWaiter getNext(PermitWaiter waiter) {
        if (waiter.next != null || lowerLevels == null) {
            return waiter.next;
        }
        Map.Entry<Long, Level> lower = lowerLevels.lowerEntry(waiter.rank);
        return lower == null ? null : lower.getValue().first;
    }

    List<PermitWaiter> toList() {
        List<PermitWaiter> all = new ArrayList<>(size);
        for (PermitWaiter waiter = getFirst(); waiter != null; waiter = getNext(waiter)) {
            all.add(waiter);
        }
        return all;
    }

    void add(PermitWaiter waiter, boolean atFront) {
        Level level = getOrCreateLevel(waiter.rank);
        waiter.previous = atFront ? null : level.last;
        waiter.next = atFront ? level.first : null;
        link(level, waiter.previous, waiter);
        link(level, waiter, waiter.next);
        waiter.queued = true;
        size++;
        nestedCount += waiter.nested ? 1 : 0;
    }

    void remove(PermitWaiter waiter) {
        Level level = getOrCreateLevel(waiter.rank);
        link(level, waiter.previous, waiter.next);
        waiter.previous = null;
        waiter.next = null;
        waiter.queued = false;
        size--;
        nestedCount -= waiter.nested ? 1 : 0;
        if (level.first == null && level == top) {
            Map.Entry<Long, Level> highest = lowerLevels == null ? null : lowerLevels.pollLastEntry();
            top = highest == null ? null : highest.getValue();
        } else if (level.first == null) {
            getLowerLevels().remove(level.rank);
        }
    }

    private static void link(Level level, @Nullable PermitWaiter before, @Nullable PermitWaiter after) {
        if (before == null) {
            level.first = after;
        } else {
            before.next = after;
        }
        if (after == null) {
            level.last = before;
        } else {
            after.previous = before;
        }
    }

    private Level getOrCreateLevel(long rank) {
        if (top != null && rank <= top.rank) {
            return rank == top.rank ? top : getLowerLevels().computeIfAbsent(rank, Level::new);
        }
        if (top != null) {
            getLowerLevels().put(top.rank, top);
        }
        top = new Level(rank);
        return top;
    }

    private NavigableMap<Long, Level> getLowerLevels() {
        if (lowerLevels == null) {
            lowerLevels = new TreeMap<>();
        }
        return lowerLevels;
    }
}
