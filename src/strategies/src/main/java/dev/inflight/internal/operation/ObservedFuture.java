package dev.inflight.internal.operation;

import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The future of a wrapped operation. It completes as the operation's stage does, after an observer has seen the result,
 * and passes on both cancellation and termination.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class ObservedFuture<R extends @Nullable Object> extends OperationFuture<R> {
    /** Sees a value or an error, in the context of the attempt. What it throws is a permanent failure. */
    public interface Observer<V extends @Nullable Object> {
        /** Returns the error with which the attempt fails, or null for a success. */
        @Nullable
        Throwable observe(V valueOrError, AttemptScope scope);
    }

    private final CompletionStage<? extends R> stage;
    private final Consumer<? super R> onDiscard;
    private volatile boolean stageCompleted;

    private ObservedFuture(CompletionStage<? extends R> stage, Consumer<? super R> onDiscard) {
        this.stage = stage;
        this.onDiscard = onDiscard;
    }

    /**
     * Wraps a stage.
     *
     * @param onError gets an error, unwrapped, unless an inner wrapper has classified it
     * @param onDiscard gets a result that no caller will receive, and must be idempotent
     */
    public static <R extends @Nullable Object> CompletableFuture<R> observe(
            CompletionStage<? extends R> stage,
            Observer<? super R> onSuccess,
            Observer<Throwable> onError,
            Consumer<? super R> onDiscard) {
        ObservedFuture<R> future = new ObservedFuture<>(stage, onDiscard);
        AttemptScope current = AttemptScope.getCurrent();
        CallerContext context = AttemptScope.captureContext(current);
        AttemptScope scope = current == null ? new AttemptScope(null, null, null, context, Clock.SYSTEM) : current;
        stage.whenComplete((value, error) -> {
            Throwable failure;
            try {
                failure = error instanceof ClassifiedException || (error != null && future.isAbandoned())
                        ? error
                        : context.call(() -> error == null
                                ? onSuccess.observe(value, scope)
                                : onError.observe(Stages.unwrap(error), scope));
            } catch (Throwable e) {
                failure = ClassifiedException.wrapFunctionError(e);
            }
            future.onStageCompleted(value, failure);
        });
        return future;
    }

    /** Frees the resources of a stage's result, now or when it arrives, if the stage is a wrapped operation's. */
    public static void discardResult(@Nullable CompletionStage<?> stage) {
        if (stage instanceof ObservedFuture<?> future) {
            future.discardStageResult();
        }
    }

    private void discardStageResult() {
        stage.thenAccept(onDiscard);
        discardResult(stage);
    }

    private void onStageCompleted(@Nullable R value, @Nullable Throwable failure) {
        stageCompleted = true;
        if (failure != null) {
            discardStageResult();
        }
        CompletableFuture<?> termination = TaskFutures.getPendingTermination(stage);
        if (termination != null) {
            termination.whenComplete((_, _) -> TaskFutures.markTerminated(this));
        }
        TaskFutures.complete(this, value, failure, termination == null);
    }

    @Override
    protected @Nullable CompletableFuture<?> getPendingTermination() {
        return stageCompleted ? TaskFutures.getPendingTermination(stage) : super.getPendingTermination();
    }

    @Override
    protected void afterAbandoned() {
        if (isCompletedExceptionally()) {
            discardStageResult();
        }
    }

    @Override
    protected void onAbandoned(@Nullable Throwable cause) {
        Stages.cancel(stage);
        if (!Stages.isCancellable(stage)) {
            // Nothing shows whether its work goes on, and a timeout must free its permit.
            TaskFutures.markTerminated(this);
        }
    }
}
