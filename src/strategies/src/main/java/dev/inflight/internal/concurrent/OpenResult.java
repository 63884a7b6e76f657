package dev.inflight.internal.concurrent;

import java.util.concurrent.CompletableFuture;

/** The termination of work that a result keeps open until the user has read or closed it, such as a streaming body. */
public abstract class OpenResult extends CompletableFuture<Boolean> {
    /** Returns whether the work can progress only if the user reads the result. */
    public abstract boolean isAwaitingReader();

    /** Ends the work, and fails the reader. */
    public abstract void abort();
}
