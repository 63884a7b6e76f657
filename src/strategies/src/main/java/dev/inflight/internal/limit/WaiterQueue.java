package dev.inflight.internal.limit;

import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Waiters by falling rank, and in order of arrival within a rank. The limiter's lock guards it. */
@SuppressWarnings("ReferenceEquality") // Waiters have identity.
final class WaiterQueue {
    private final NavigableSet<PermitWaiter> waiters = new TreeSet<>();
    /** A waiter that goes before all others, because it is deadlocked or must probe the server. */
    private @Nullable PermitWaiter promoted;

    private long addedCount;

    int size() {
        return waiters.size();
    }

    Stream<PermitWaiter> stream() {
        return waiters.stream();
    }

    boolean isPromoted(PermitWaiter waiter) {
        return waiter == promoted;
    }

    void promoteFirst(Predicate<PermitWaiter> filter) {
        promoted = stream().filter(filter).findFirst().orElse(promoted);
    }

    @Nullable
    PermitWaiter peek() {
        return promoted != null || waiters.isEmpty() ? promoted : waiters.first();
    }

    /** Returns the waiters that may be served now, in their order. */
    Iterable<PermitWaiter> getEligible() {
        return promoted == null ? waiters : List.of(promoted);
    }

    void add(PermitWaiter waiter, boolean atFront) {
        waiter.setPosition(atFront ? - ++addedCount : ++addedCount);
        waiters.add(waiter);
    }

    /** Returns whether the waiter was queued. */
    boolean remove(PermitWaiter waiter) {
        promoted = promoted == waiter ? null : promoted;
        return waiters.remove(waiter);
    }
}
