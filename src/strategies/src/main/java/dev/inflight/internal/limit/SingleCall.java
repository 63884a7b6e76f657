package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.Trampoline;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.Permit;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One {@code SharedLimit.call}. It is its own waiter, task and callback, which makes it far cheaper than a job.
 *
 * <p>It is queued, handed off, in flight or delayed after throttling, and one thread at a time moves it on. Any thread
 * may set {@code abandoned}. That thread then looks for the state to undo, and the moving thread reads the flag after
 * each atomic step into a state, so at least one of them sees the other.
 *
 * @param <R> the type of the result
 */
public final class SingleCall<R extends @Nullable Object> extends PermitWaiter
        implements Runnable, BiConsumer<@Nullable R, @Nullable Throwable>, AttemptScope.Source {
    private final Limiter limiter;
    private final int priority;
    private final Supplier<? extends CompletionStage<? extends R>> operation;
    private final CallFuture<R> future = new CallFuture<>(this);

    private volatile boolean abandoned;
    private boolean timedOut;
    private @Nullable Permit permit;
    /** Published by the compare-and-set that registers the callback. */
    private @Nullable CompletionStage<?> stage;

    private @Nullable AttemptScope scope;
    private @Nullable ThrottleDecision lastThrottle;
    private volatile @Nullable Future<?> delayTask;

    private SingleCall(
            Limiter limiter, int priority, long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        super(weight, AttemptScope.getCurrent());
        this.limiter = limiter;
        this.priority = priority;
        this.operation = Objects.requireNonNull(operation, "operation");
    }

    public static <R extends @Nullable Object> CompletableFuture<R> submit(
            Limiter limiter, int priority, long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        SingleCall<R> call = new SingleCall<R>(limiter, priority, weight, operation);
        call.acquirePermit(false);
        return call.future;
    }

    private void acquirePermit(boolean atFront) {
        try {
            limiter.checkWeight(weight);
        } catch (IllegalArgumentException e) {
            onRejected(e);
            return;
        }
        if (!limiter.hasWaiters()) {
            CrashGuard.probeStack();
            permit = limiter.tryAcquire(weight);
            if (permit != null) {
                run();
                return;
            }
        }
        limiter.enqueue(this, priority, lastThrottle, atFront);
        if (abandoned) {
            stopWork();
        }
    }

    @Override
    protected void onGranted(Permit granted, Executor starter) {
        permit = granted;
        try {
            starter.execute(this);
        } catch (Throwable e) {
            Trampoline.runNested(() -> {
                limiter.release(takePermit(), AttemptResult.UNUSED);
                onRejected(e);
            });
        }
    }

    @Override
    protected void onRejected(Throwable cause) {
        complete(null, cause, true);
    }

    @Override
    protected boolean isAwaited() {
        return future.getNumberOfDependents() > 0;
    }

    @Override
    public AttemptScope getScope() {
        if (scope == null) {
            scope = new AttemptScope(parentScope, limiter, null, null, limiter.getClock());
        }
        return scope;
    }

    /** Starts the attempt for which it has a permit. */
    @Override
    @SuppressWarnings({"FutureReturnValueIgnored", "unchecked"}) // The stage is the operation's, or a failed one.
    public void run() {
        Permit granted = Objects.requireNonNull(permit);
        if (abandoned || future.isDone()) {
            limiter.release(takePermit(), AttemptResult.UNUSED);
            onRejected(new CancellationException());
            return;
        }
        if (granted.isRevoked()) {
            limiter.release(takePermit(), AttemptResult.UNUSED);
            acquirePermit(true);
            return;
        }
        CompletionStage<? extends R> started =
                (CompletionStage<? extends R>) AttemptScope.callOperation(this, Supplier::get, operation);
        stage = started;
        try {
            limiter.markStarted(granted, lastThrottle != null);
            started.whenComplete(this);
        } catch (Throwable e) {
            accept(null, e);
        }
        if (abandoned) {
            Stages.cancel(started);
        }
    }

    /** Handles the completion of the operation's stage. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void accept(@Nullable R value, @Nullable Throwable error) {
        try {
            CompletableFuture<?> termination = TaskFutures.getPendingTermination(stage);
            if (termination == null || AttemptResult.findThrottle(error) != null) {
                finishAttempt(value, error);
                return;
            }
            Permit held = takePermit();
            AttemptResult result = createResult(error == null ? new CancellationException() : error);
            termination.whenComplete((_, _) -> {
                limiter.release(held, result);
                TaskFutures.markTerminated(future);
            });
            complete(value, error, false);
        } catch (Throwable e) {
            CrashGuard.releaseMemory();
            CrashGuard.failAndCleanUp(future, e, this::releaseAfterCrash);
        }
    }

    private void releaseAfterCrash() {
        if (permit != null) {
            limiter.release(takePermit(), createResult(new CancellationException()));
        }
        TaskFutures.markTerminated(future);
    }

    private void finishAttempt(@Nullable R value, @Nullable Throwable error) {
        AttemptResult result = createResult(error);
        if (result.throttle() == null) {
            limiter.release(takePermit(), result);
            complete(value, error, true);
            return;
        }
        ThrottleDecision decision =
                limiter.releaseThrottled(takePermit(), result, lastThrottle, false, RetryPolicy.DEFAULT);
        lastThrottle = decision;
        stage = null;
        scope = null;
        if (decision.terminalError() != null || abandoned) {
            complete(null, decision.terminalError() == null ? error : decision.terminalError(), true);
        } else if (decision.retryDelayNanos() == 0) {
            acquirePermit(false);
        } else {
            Clock clock = limiter.getClock();
            delayTask =
                    clock.scheduleUserTaskAt(clock.getNanos() + decision.retryDelayNanos(), () -> acquirePermit(false));
        }
    }

    private AttemptResult createResult(@Nullable Throwable error) {
        boolean cancelledByTimeout = error != null && abandoned && timedOut;
        return AttemptResult.of(cancelledByTimeout ? new TimeoutException() : error, AttemptReport.UNKNOWN, scope);
    }

    private Permit takePermit() {
        Permit held = Objects.requireNonNull(permit);
        permit = null;
        return held;
    }

    private void complete(@Nullable R value, @Nullable Throwable error, boolean terminated) {
        future.call = null;
        if (!abandoned) {
            TaskFutures.<R>complete(future, value, error == null ? null : Stages.unwrap(error), terminated);
        } else if (terminated) {
            TaskFutures.markTerminated(future);
        }
    }

    private void stopWork() {
        Future<?> delay = delayTask;
        CompletionStage<?> running = stage;
        if (limiter.cancel(this) || (delay != null && running == null && delay.cancel(false))) {
            TaskFutures.markTerminated(future);
        } else if (running != null) {
            Stages.cancel(running);
        }
    }

    private static final class CallFuture<R extends @Nullable Object> extends CancellableTaskFuture<R> {
        /** Cleared at the end, so that a future that is kept does not keep the operation. */
        private @Nullable SingleCall<R> call;

        CallFuture(SingleCall<R> call) {
            this.call = call;
        }

        @Override
        protected void onAbandoned(@Nullable Throwable cause) {
            SingleCall<R> running = call;
            if (running != null) {
                running.timedOut = cause instanceof TimeoutException;
                running.abandoned = true;
                running.stopWork();
            }
        }
    }
}
