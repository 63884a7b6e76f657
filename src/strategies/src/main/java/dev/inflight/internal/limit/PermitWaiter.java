package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.operation.AttemptScope;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One pending acquisition. Unless it is cancelled, the limiter ends the wait with one call of {@link #onGranted} or {@link
 * #onRejected}, under no lock.
 */
public abstract class PermitWaiter implements Comparable<PermitWaiter> {
    final long weight;
    final RetryPolicy policy;
    /** A higher rank is served first: by priority, and then a throttled input before others. */
    private final long rank;

    final boolean throttled;
    /** The attempt inside whose operation it was created. */
    private final @Nullable AttemptScope parentScope;

    /** Far cheaper than the first identity hash of an object. */
    private final int hash = ThreadLocalRandom.current().nextInt();
    /** The order within a rank, which is unique among a limiter's waiters. */
    private long position;

    protected PermitWaiter(
            long weight, int priority, RetryPolicy policy, InputHistory history, @Nullable AttemptScope parentScope) {
        this.weight = weight;
        this.policy = policy;
        this.parentScope = parentScope;
        throttled = history.throttles() != null;
        rank = 2L * priority
                + (history.throttles() != null && history.throttles().queuesFirst() ? 1 : 0);
    }

    /** Takes the permit. It must run user code only in a task of {@code starter}, which may reject the task. */
    protected abstract void onGranted(LimitPermit permit, Executor starter);

    /** Learns that it gets no permit: of an {@link IllegalArgumentException} for its weight, or of the limit's failure. */
    protected abstract void onRejected(Throwable cause);

    /** Learns that a store has no permit for it yet. It must run no user code here either. */
    protected void onDeferred(Executor starter) {}

    /** Returns whether anything depends on its result. */
    protected abstract boolean isAwaited();

    @Override
    @SuppressWarnings("EqualsHashCode") // Equality is identity.
    public final int hashCode() {
        return hash;
    }

    @Override
    public final int compareTo(PermitWaiter other) {
        return rank == other.rank ? Long.compare(position, other.position) : Long.compare(other.rank, rank);
    }

    final void setPosition(long newPosition) {
        position = newPosition;
    }

    /** Returns the enclosing attempts that hold a permit of {@code limiter}. */
    final List<AttemptScope> findHolders(Object limiter) {
        return parentScope == null ? List.of() : parentScope.findHolders(limiter);
    }
}
