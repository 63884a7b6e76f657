package dev.inflight.internal.operation;

import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of a blocking function, and its future.
 *
 * <p>Whoever abandons a running call interrupts {@code runner} under the monitor, which that thread enters before it clears its
 * interrupt status, so an interrupt never reaches the thread's next task.
 */
public final class BlockingCall<R extends @Nullable Object> extends OperationFuture<R> {
    private final Callable<? extends R> function;
    private final @Nullable AttemptScope scope = AttemptScope.getCurrent();
    private final CallerContext context = AttemptScope.captureContext(scope);
    /** The thread that runs the function, until that returns. */
    private @Nullable Thread runner;

    private boolean interrupted;

    private BlockingCall(Callable<? extends R> function) {
        this.function = function;
        if (scope != null) {
            scope.markQueued();
        }
    }

    public static <R extends @Nullable Object> CompletableFuture<R> submit(
            Callable<? extends R> function, Executor executor) {
        BlockingCall<R> call = new BlockingCall<>(function);
        executor.execute(call::run);
        return call;
    }

    /**
     * Runs {@code function} on this thread whenever the call that {@code submitCall} makes applies its operation, and
     * waits for that call's result. An interrupt cancels it.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public static <R extends @Nullable Object> R runOnCaller(
            Callable<? extends R> function, Function<Supplier<CompletableFuture<R>>, CompletableFuture<R>> submitCall)
            throws Exception {
        Objects.requireNonNull(function, "function");
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
        CompletableFuture<R> call = submitCall.apply(() -> submit(function, tasks::add));
        call.whenComplete((_, _) -> tasks.add(() -> {}));
        try {
            while (!call.isDone()) {
                tasks.take().run();
            }
        } finally {
            call.cancel(true);
        }
        Throwable failure = Stages.getError(call);
        return switch (failure == null ? null : Stages.unwrap(failure)) {
            case null -> call.resultNow();
            case Exception e -> throw e;
            case Error e -> throw e;
            case Throwable e -> throw new CompletionException(e);
        };
    }

    private void run() {
        synchronized (this) {
            if (isAbandoned()) {
                return;
            }
            runner = Thread.currentThread();
        }
        R value = null;
        Throwable error = null;
        try {
            value = context.call(() -> scope == null ? function.call() : scope.callWork(function));
        } catch (Throwable e) {
            error = e;
        }
        synchronized (this) {
            runner = null;
            if (interrupted) {
                Thread.interrupted();
            }
        }
        TaskFutures.complete(this, value, error, true);
    }

    @Override
    @SuppressWarnings("Interruption") // The monitor keeps it within the call.
    protected void onAbandoned(@Nullable Throwable cause) {
        synchronized (this) {
            if (runner != null) {
                if (!interrupted) {
                    runner.interrupt();
                }
                interrupted = true;
                return;
            }
        }
        TaskFutures.markTerminated(this);
    }
}
