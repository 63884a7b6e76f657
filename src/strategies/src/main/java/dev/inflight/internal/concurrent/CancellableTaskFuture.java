package dev.inflight.internal.concurrent;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The future of a task that can still run after the future has been completed from outside, and that signals when the
 * task has <em>terminated</em>. Whoever holds a permit for it keeps the permit until then.
 *
 * <p>Completing it from outside <em>abandons</em> the task, whose own result is then ignored. That stops the task before
 * dependents run, so that a retry after a timeout does not overlap what it replaces. The task's side is in {@link
 * TaskFutures}, which keeps those methods off the public {@code Job}.
 *
 * @param <V> the type of the result
 */
public class CancellableTaskFuture<V extends @Nullable Object> extends CompletableFuture<V> {
    final CompletableFuture<Boolean> termination = new CompletableFuture<>();
    private volatile boolean abandoned;

    /** Stops the task as far as it can, without waiting. The future is about to fail with {@code cause}, if there is one. */
    protected void onAbandoned(@Nullable Throwable cause) {}

    /** Follows {@link #onAbandoned}, once the future is complete. */
    protected void afterAbandoned() {}

    /** Returns a stage that completes when the task terminates, or null if it has. */
    protected @Nullable CompletableFuture<?> getPendingTermination() {
        return termination.isDone() ? null : termination;
    }

    protected final boolean isAbandoned() {
        return abandoned;
    }

    protected final void abandon(@Nullable Throwable cause) {
        abandoned = true;
        onAbandoned(cause);
    }

    @SuppressWarnings("NullAway") // Without an error, the value is a V.
    final void completeFromTask(@Nullable V value, @Nullable Throwable error, boolean terminated) {
        if (terminated) {
            termination.complete(true);
        }
        if (!abandoned) {
            boolean _ = error == null ? super.complete(value) : super.completeExceptionally(error);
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
        return completeFromOutside(Objects.requireNonNull(cause), () -> super.completeExceptionally(cause));
    }

    private boolean completeFromOutside(@Nullable Throwable cause, BooleanSupplier completion) {
        if (isDone()) {
            return completion.getAsBoolean();
        }
        boolean completed;
        try {
            abandon(cause);
        } finally {
            completed = completion.getAsBoolean();
        }
        afterAbandoned();
        return completed;
    }
}
