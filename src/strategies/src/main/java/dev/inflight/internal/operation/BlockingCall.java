package dev.inflight.internal.operation;

import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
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
 * <p>{@code state} is null while the call is queued, its thread while the function runs, and then {@code RETURNED} or {@code
 * ABANDONED}. Whoever abandons a running call interrupts it under the monitor, which the thread enters before it clears its
 * interrupt status, so an interrupt never reaches the thread's next task.
 */
public final class BlockingCall<R extends @Nullable Object> extends OperationFuture<R> {
    private enum End {
        RETURNED,
        ABANDONED
    }

    private static final VarHandle STATE = VarHandles.findField(MethodHandles.lookup(), "state", Object.class);

    private final Callable<? extends R> function;
    private final @Nullable AttemptScope scope = AttemptScope.getCurrent();
    private final CallerContext context = AttemptScope.captureContext(scope);
    private volatile @Nullable Object state;

    private BlockingCall(Callable<? extends R> function) {
        this.function = function;
        if (scope != null) {
            scope.markQueued();
        }
    }

    public static <R extends @Nullable Object> CompletableFuture<R> submit(
            Callable<? extends R> function, Executor executor) {
        BlockingCall<R> call = new BlockingCall<R>(function);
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
        CompletableFuture<R> call = submitCall.apply(() -> BlockingCall.<R>submit(function, tasks::add));
        call.whenComplete((_, _) -> tasks.add(() -> {}));
        try {
            while (!call.isDone()) {
                tasks.take().run();
            }
        } finally {
            call.cancel(true);
        }
        if (!call.isCompletedExceptionally()) {
            return call.resultNow();
        }
        Throwable failure = Stages.unwrap(call.handle((_, error) -> error).join());
        if (failure instanceof Error error) {
            throw error;
        }
        throw failure instanceof Exception exception ? exception : new CompletionException(failure);
    }

    private void run() {
        Thread thread = Thread.currentThread();
        if (!STATE.compareAndSet(this, null, thread)) {
            return;
        }
        R value = null;
        Throwable error = null;
        try {
            value = context.<R, Exception>call(() -> scope == null ? function.call() : scope.callWork(function));
        } catch (Throwable e) {
            error = e;
        }
        if (STATE.compareAndSet(this, thread, End.RETURNED)) {
            TaskFutures.<R>completeHere(this, value, error);
            return;
        }
        synchronized (this) {
            Thread.interrupted();
        }
        // Whoever abandoned the call completes it, and not with the error that the interrupt caused.
        TaskFutures.markTerminated(this);
    }

    @Override
    @SuppressWarnings("Interruption") // The monitor keeps it within the call.
    protected void onAbandoned(@Nullable Throwable cause) {
        Object previous;
        synchronized (this) {
            previous = STATE.getAndSet(this, End.ABANDONED);
            if (previous instanceof Thread runner) {
                runner.interrupt();
            }
        }
        if (previous == null || previous == End.RETURNED) {
            TaskFutures.markTerminated(this);
        }
    }

    @Override
    protected boolean isAbandoned() {
        return state == End.ABANDONED;
    }
}
