package dev.inflight.internal.limit;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.operation.AttemptScope;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds nested calls that can never get a permit, because every permit is held by an operation that made such a call.
 * Whether the operation really waits for it cannot be seen, so the state must also last a while. The limiter's lock
 * guards it.
 */
final class DeadlockDetector {
    static final String MESSAGE = "a nested call can never get a permit: every permit of its SharedLimit is held by an"
            + " operation that waits for another call on the same limit. Put the limit on the innermost calls only";

    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Code that has deadlocked once will do so for each of its inputs. */
    private static final long REPEAT_GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private long graceNanos = GRACE_NANOS;
    private boolean watching;
    private long attemptCountAtStart;

    /** Starts the grace period, unless one is running. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void watch(long attemptCount, Clock clock, Runnable onGraceExpired) {
        if (!watching) {
            watching = true;
            attemptCountAtStart = attemptCount;
            clock.scheduleAt(clock.getNanos() + graceNanos, onGraceExpired);
        }
    }

    /** After the grace period: returns those of the limiter's nested waiters that are deadlocked, which may be none. */
    Set<PermitWaiter> findDeadlocked(List<PermitWaiter> nested, Object limiter, long attemptCount, int inFlight) {
        watching = false;
        if (attemptCount != attemptCountAtStart) {
            return Set.of();
        }
        Set<PermitWaiter> awaited =
                nested.stream().filter(PermitWaiter::isAwaited).collect(Collectors.toSet());
        Stream<AttemptScope> holders = awaited.stream().flatMap(waiter -> waiter.findHolders(limiter).stream());
        boolean deadlocked = !awaited.isEmpty() && holders.distinct().count() >= inFlight;
        graceNanos = deadlocked ? REPEAT_GRACE_NANOS : GRACE_NANOS;
        return deadlocked ? awaited : Set.of();
    }
}
