package dev.inflight.internal.limit;

import dev.inflight.spi.Permit;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One pending acquisition. Unless it is cancelled, the limiter ends each wait with one call of {@link #onGranted} or
 * {@link #onRejected}, under no lock. The limiter's lock guards the package-private fields.
 */
public abstract class PermitWaiter {
    final long weight;
    /** The attempt inside whose operation it was created. */
    final @Nullable AttemptScope parentScope;

    long rank;
    boolean queued;
    boolean throttled;
    boolean deferred;
    boolean nested;

    @Nullable
    PermitWaiter previous;

    @Nullable
    PermitWaiter next;

    protected PermitWaiter(long weight, @Nullable AttemptScope parentScope) {
        this.weight = weight;
        this.parentScope = parentScope;
    }

    /** Takes the permit. It must run user code only in a task of {@code starter}, which may reject the task. */
    protected abstract void onGranted(Permit permit, Executor starter);

    /** Learns that it gets no permit: of an {@link IllegalArgumentException} for its weight, or of the limit's failure. */
    protected abstract void onRejected(Throwable cause);

    /** Learns that a store has answered and it must go on waiting. It must run no user code here either. */
    protected void onDeferred(Executor starter) {}

    /** Returns whether anything depends on its result. */
    protected abstract boolean isAwaited();
}
