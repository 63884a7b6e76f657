package dev.inflight.internal.checkpoint;

import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Excludes this process's other jobs from a checkpoint. The file's own lock cannot: on POSIX systems, closing any channel to a
 * file releases the process's lock on it. A job that has ended and is still closing the file is waited for, so that a rerun may
 * follow a cancellation at once.
 */
final class CheckpointLock {
    private static final Map<Path, CheckpointLock> HOLDERS = new HashMap<>();

    private final BooleanSupplier hasJobEnded;
    private final CompletableFuture<Boolean> released = new CompletableFuture<>();

    CheckpointLock(BooleanSupplier hasJobEnded) {
        this.hasJobEnded = hasJobEnded;
    }

    /** Claims one of the file's paths, and returns a future that completes when the previous holder has released it. */
    CompletableFuture<Boolean> claimPath(Path path) throws FileSystemException {
        synchronized (HOLDERS) {
            CheckpointLock holder = HOLDERS.getOrDefault(path, this);
            if (holder != this && !holder.hasJobEnded.getAsBoolean()) {
                throw new FileSystemException(path.toString(), null, "the checkpoint is in use by another job");
            }
            HOLDERS.put(path, this);
            return holder == this ? CompletableFuture.completedFuture(true) : holder.released;
        }
    }

    void release() {
        synchronized (HOLDERS) {
            HOLDERS.values().removeIf(holder -> holder == this);
        }
        released.complete(true);
    }
}
