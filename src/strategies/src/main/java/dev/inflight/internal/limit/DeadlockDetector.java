package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.operation.AttemptScope;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Finds nested calls that can never get a permit, because every permit is held by an operation that made such a call.
 * Whether the operation really waits for it cannot be seen, so the state must also last a while. The limiter's lock
 * guards it.
 */
final class DeadlockDetector {
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Code that has deadlocked once will do so for each of its inputs. */
    private static final long REPEAT_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Object limiter;
    private final Clock clock;
    private final Runnable onGraceExpired;
    private long graceNanos = GRACE_NANOS;
    private boolean watching;
    private long attemptCountAtStart;

    DeadlockDetector(Object limiter, Clock clock, Runnable onGraceExpired) {
        this.limiter = limiter;
        this.clock = clock;
        this.onGraceExpired = onGraceExpired;
    }

    static IllegalStateException createError() {
        return new IllegalStateException("a nested call can never get a permit: every permit of its SharedLimit is held"
                + " by an operation that waits for another call on the same limit. Put the limit on the innermost calls"
                + " only");
    }

    /** Starts the grace period, unless one is running. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void watch(long attemptCount) {
        if (!watching) {
            watching = true;
            attemptCountAtStart = attemptCount;
            clock.scheduleAt(clock.getNanos() + graceNanos, onGraceExpired);
        }
    }

    /** After the grace period: returns the waiters that are deadlocked, which may be none. */
    List<PermitWaiter> findDeadlockedWaiters(Collection<PermitWaiter> waiters, long attemptCount, int inFlight) {
        watching = false;
        if (attemptCount != attemptCountAtStart) {
            return List.of();
        }
        List<PermitWaiter> nestedWaiters = new ArrayList<>();
        Set<AttemptScope> waitingHolders = new HashSet<>();
        for (PermitWaiter waiter : waiters) {
            List<AttemptScope> holders = waiter.findHolders(limiter);
            if (!holders.isEmpty() && waiter.isAwaited()) {
                nestedWaiters.add(waiter);
                waitingHolders.addAll(holders);
            }
        }
        boolean deadlocked = !nestedWaiters.isEmpty() && waitingHolders.size() >= inFlight;
        graceNanos = deadlocked ? REPEAT_GRACE_NANOS : GRACE_NANOS;
        return deadlocked ? nestedWaiters : List.of();
    }
}
