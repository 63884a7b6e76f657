package dev.inflight.internal.concurrent;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What {@link CompletionStage} leaves to its implementations. */
public final class Stages {
    private static final Class<?> MINIMAL_STAGE =
            CompletableFuture.completedStage(0).getClass();

    private Stages() {}

    /** Calls an operation. What it throws, or a null, becomes a failed stage. */
    public static <T extends @Nullable Object> CompletionStage<?> call(
            Function<? super T, ? extends @Nullable CompletionStage<?>> operation, T input) {
        try {
            return requireStage(operation.apply(input));
        } catch (Throwable e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    public static CompletionStage<?> requireStage(@Nullable CompletionStage<?> stage) {
        return Objects.requireNonNull(stage, "the operation returned null instead of a stage");
    }

    /** The exact class only: a subclass may reject isDone, as the JDK's minimal stage does. */
    public static boolean isKnownDone(CompletionStage<?> stage) {
        return stage.getClass() == CompletableFuture.class && ((CompletableFuture<?>) stage).isDone();
    }

    /** Returns whether cancelling the stage can complete it. */
    public static boolean isCancellable(CompletionStage<?> stage) {
        return stage instanceof Future<?> && stage.getClass() != MINIMAL_STAGE;
    }

    /** Cancels a stage, or aborts its result if that is still open. */
    public static void cancel(CompletionStage<?> stage) {
        if (stage instanceof CancellableTaskFuture<?> task
                && task.isDone()
                && task.getPendingTermination() instanceof OpenResult open) {
            open.abort();
        }
        Trampoline.runNested(() -> {
            try {
                // With true, HttpClient aborts the exchange.
                (stage instanceof Future<?> future ? future : stage.toCompletableFuture()).cancel(true);
            } catch (RuntimeException _) {
                // A stage need not support cancellation; it then runs to its end.
            }
        });
    }

    /** Returns the error of a future that is complete, as a dependent would get it, or null. */
    public static @Nullable Throwable getError(CompletableFuture<?> future) {
        return future.isCompletedExceptionally()
                ? future.handle((_, error) -> error).join()
                : null;
    }

    /** Returns the error itself, where a dependent stage has wrapped it. */
    public static Throwable unwrap(Throwable error) {
        Throwable cause = error.getCause();
        return error instanceof CompletionException && cause != null ? cause : error;
    }
}
