package dev.inflight.internal.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** What a task does with its {@link CancellableTaskFuture}. */
public final class TaskFutures {
    private TaskFutures() {}

    /** Completes the future unless it is abandoned; on another thread if completions are nested too deeply. */
    public static <V extends @Nullable Object> void complete(
            CancellableTaskFuture<V> future, @Nullable V value, @Nullable Throwable error, boolean terminated) {
        if (future.getNumberOfDependents() == 0 && !future.isAbandoned()) {
            future.completeFromTask(value, error, terminated);
        } else {
            Trampoline.runNested(() -> future.completeFromTask(value, error, terminated));
        }
    }

    public static void markTerminated(CancellableTaskFuture<?> future) {
        Trampoline.runNested(() -> future.termination.complete(true));
    }

    /** For a stage that is complete: returns one that completes when its task terminates, or null if none is known to run. */
    public static @Nullable CompletableFuture<?> getPendingTermination(@Nullable CompletionStage<?> stage) {
        return stage instanceof CancellableTaskFuture<?> future ? future.getPendingTermination() : null;
    }
}
