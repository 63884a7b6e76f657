package dev.inflight.internal.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of a task that can still run after the future has been completed from outside, and that signals when the
 * task has <em>terminated</em>. Whoever holds a permit for it keeps the permit until then.
 *
 * <p>Completing it from outside stops the task before dependents run, so that a retry after a timeout does not overlap
 * what it replaces. The task's side is in {@link TaskFutures}, which keeps those methods off the public {@code Job}.
 *
 * @param <V> the type of the result
 */
@SuppressWarnings("ReferenceEquality") // TERMINATED is a sentinel.
public abstract class CancellableTaskFuture<V extends @Nullable Object> extends CompletableFuture<V> {
    private static final CompletableFuture<Boolean> TERMINATED = completedFuture(true);
    private static final VarHandle TERMINATION =
            VarHandles.findField(MethodHandles.lookup(), "termination", CompletableFuture.class);

    /** Null until someone asks, or the task terminates. */
    private volatile @Nullable CompletableFuture<Boolean> termination;
    /** Saves the usual case an atomic write: completing the future publishes it. */
    private boolean terminatedBeforeCompletion;

    protected CancellableTaskFuture() {}

    /** Stops the task as far as it can, without waiting. The future is about to fail with {@code cause}, if there is one. */
    protected abstract void onAbandoned(@Nullable Throwable cause);

    /** Follows {@link #onAbandoned}, once the future is complete. */
    protected void afterAbandoned() {}

    /** For a future that is complete: returns a stage that completes when the task terminates, or null if it has. */
    protected @Nullable CompletableFuture<?> getPendingTermination() {
        if (terminatedBeforeCompletion) {
            return null;
        }
        TERMINATION.compareAndSet(this, null, new CompletableFuture<Boolean>());
        CompletableFuture<Boolean> signal = termination;
        return signal == TERMINATED ? null : signal;
    }

    final void markTerminated() {
        if (!terminatedBeforeCompletion || termination != null) {
            signalTermination();
        }
    }

    @SuppressWarnings("NullAway") // Without an error, the value is a V.
    final void completeHere(@Nullable V value, @Nullable Throwable error, boolean terminated) {
        if (terminated) {
            terminatedBeforeCompletion = true;
        }
        boolean first = error == null ? super.complete(value) : super.completeExceptionally(error);
        if (terminated && !first) {
            signalTermination();
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return completeFromOutside(null, () -> super.cancel(mayInterruptIfRunning));
    }

    @Override
    public boolean complete(V value) {
        return completeFromOutside(null, () -> super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        Objects.requireNonNull(cause);
        return completeFromOutside(cause, () -> super.completeExceptionally(cause));
    }

    private void signalTermination() {
        @SuppressWarnings("unchecked") // The handle knows only the raw type.
        CompletableFuture<Boolean> signal = (CompletableFuture<Boolean>) TERMINATION.getAndSet(this, TERMINATED);
        if (signal != null && signal != TERMINATED) {
            Trampoline.runNested(() -> signal.complete(true));
        }
    }

    private boolean completeFromOutside(@Nullable Throwable cause, BooleanSupplier completion) {
        if (isDone()) {
            return completion.getAsBoolean();
        }
        boolean completed;
        try {
            onAbandoned(cause);
        } finally {
            completed = completion.getAsBoolean();
        }
        afterAbandoned();
        return completed;
    }
}
