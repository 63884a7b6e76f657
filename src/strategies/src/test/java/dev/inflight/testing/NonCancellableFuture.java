package dev.inflight.testing;

import java.util.concurrent.CompletableFuture;

/** The stage of a call that cannot be cancelled: {@code cancel} returns false. */
public final class NonCancellableFuture<T> extends CompletableFuture<T> {
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return false;
    }
}
