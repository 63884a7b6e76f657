package dev.inflight.internal.operation;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The future of an operation that the library provides. Users return a stage derived from it by {@code thenApply} and the
 * like, so such a stage passes on both cancellation and the wait for termination.
 */
public abstract class OperationFuture<R extends @Nullable Object> extends CancellableTaskFuture<R> {
    @Override
    public final <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new DerivedFuture<>();
    }

    private final class DerivedFuture<V extends @Nullable Object> extends CancellableTaskFuture<V> {
        private final OperationFuture<R> source = OperationFuture.this;

        @Override
        protected void onAbandoned(@Nullable Throwable cause) {
            // Cancelling the source here would complete this stage before its own completer can.
            source.abandon(cause);
        }

        @Override
        protected void afterAbandoned() {
            source.cancel(true);
        }

        @Override
        protected @Nullable CompletableFuture<?> getPendingTermination() {
            return source.isDone() || source.isAbandoned() ? source.getPendingTermination() : source;
        }

        @Override
        public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
            return source.newIncompleteFuture();
        }
    }
}
