package dev.inflight.internal.limit;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.OpenResult;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.Trampoline;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.internal.operation.ClassifiedException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One {@code SharedLimit.call}, and its future. It needs no event loop, which makes it far cheaper than a job.
 *
 * <p>It is queued, handed off, in flight or delayed after throttling, and one thread at a time moves it on. Any thread
 * may abandon it. That thread then looks for the state to undo, and the moving thread checks for abandonment after each
 * atomic step into a state, so at least one of them sees the other.
 *
 * @param <R> the type of the result
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class SingleCall<R extends @Nullable Object> extends CancellableTaskFuture<R> {
    /** What a view of a limit says about its calls. {@code maxWaitNanos} is {@link Clock#NEVER} for no bound. */
    public record Options(int priority, long maxWaitNanos) {
        public static final Options DEFAULT = new Options(0, Clock.NEVER);
    }

    private final Limiter limiter;
    private final Options options;
    private final long weight;
    private final @Nullable AttemptScope parentScope = AttemptScope.getCurrent();
    private final CallerContext context = CallerContext.capture(null);
    /** Cleared at the end, so that a future that is kept does not keep the operation. */
    private @Nullable Supplier<? extends CompletionStage<? extends R>> operation;

    private InputHistory history = InputHistory.EMPTY;
    private @Nullable Throwable lastThrottle;
    private long remainingWaitNanos;

    private volatile @Nullable Waiter waiter;
    private volatile @Nullable CompletionStage<?> stage;
    private volatile @Nullable Future<?> delayTask;

    private SingleCall(
            Limiter limiter, Options options, long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        this.limiter = limiter;
        this.options = options;
        this.weight = weight;
        this.operation = Objects.requireNonNull(operation, "operation");
        remainingWaitNanos = options.maxWaitNanos();
    }

    public static <R extends @Nullable Object> CompletableFuture<R> submit(
            Limiter limiter, Options options, long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        SingleCall<R> call = new SingleCall<>(limiter, options, weight, operation);
        call.acquirePermit(false);
        return call;
    }

    private void acquirePermit(boolean atFront) {
        IllegalArgumentException weightError = limiter.findWeightError(weight);
        if (weightError != null) {
            finish(null, weightError, true);
            return;
        }
        if (!limiter.hasWaiters()) {
            CrashGuard.probeStack();
            LimitPermit permit = limiter.tryAcquire(weight, RetryPolicy.DEFAULT);
            if (permit != null) {
                start(permit);
                return;
            }
        }
        Waiter queued = new Waiter();
        waiter = queued;
        limiter.enqueue(queued, atFront);
        queued.boundWait();
        if (isAbandoned()) {
            onAbandoned(null);
        }
    }

    private void start(LimitPermit permit) {
        var supplier = operation;
        if (isAbandoned() || isDone() || supplier == null) {
            permit.releaseUnused();
            finish(null, new CancellationException(), true);
        } else if (permit.isRevoked()) {
            permit.releaseUnused();
            acquirePermit(true);
        } else {
            context.run(() -> callOperation(supplier, permit));
        }
    }

    @SuppressWarnings("unchecked") // The stage is the operation's, or a failed one.
    private void callOperation(Supplier<? extends CompletionStage<? extends R>> supplier, LimitPermit permit) {
        AttemptScope scope = new AttemptScope(parentScope, limiter, null, context, limiter.clock);
        var started = (CompletionStage<? extends R>) scope.callOperation(Supplier::get, supplier);
        stage = started;
        try {
            permit.markStarted(history);
            started.whenComplete((value, error) -> onStageCompleted(permit, scope, value, error));
        } catch (Throwable e) {
            onStageCompleted(permit, scope, null, e);
        }
        if (isAbandoned()) {
            Stages.cancel(started);
        }
    }

    private void onStageCompleted(
            LimitPermit permit, AttemptScope scope, @Nullable R value, @Nullable Throwable error) {
        try {
            AttemptClass attemptClass = AttemptClass.classify(error);
            // The caller's deadline includes its time in our queue, so it is no evidence about the server.
            attemptClass = isAbandoned() && error != null && !attemptClass.isThrottled()
                    ? AttemptClass.ABANDONED
                    : attemptClass;
            Throwable cause = error == null ? null : Stages.unwrap(error);
            AttemptResult result = new AttemptResult(attemptClass, cause, scope, RetryPolicy.DEFAULT, history, null, 0);
            // An enclosing job must not retry what a classifier has called permanent.
            Throwable failure = parentScope != null && error instanceof ClassifiedException ? error : cause;
            CompletableFuture<?> termination =
                    attemptClass.isThrottled() ? null : TaskFutures.getPendingTermination(stage);
            if (termination != null) {
                termination.whenComplete((_, _) -> {
                    scope.markReleased();
                    permit.release(result, true);
                    TaskFutures.markTerminated(this);
                });
                finish(value, failure, false);
                return;
            }
            stage = null;
            scope.markReleased();
            ThrottleDecision decision = permit.release(result, true);
            if (decision == null || isAbandoned()) {
                finish(value, failure, true);
            } else if (decision.inputFailure() != null) {
                finish(null, decision.inputFailure(), true);
            } else {
                repeat(decision, result);
            }
        } catch (Throwable e) {
            CrashGuard.releaseMemory();
            CrashGuard.failAndCleanUp(this, e, () -> {
                permit.releaseUnused();
                TaskFutures.markTerminated(this);
            });
        }
    }

    private void repeat(ThrottleDecision decision, AttemptResult result) {
        history = history.withThrottle(decision);
        lastThrottle = result.error();
        long delayNanos = decision.retryDelayNanos();
        if (Math.max(delayNanos, result.attemptClass().delayNanos()) > remainingWaitNanos) {
            reject();
        } else if (delayNanos == 0) {
            acquirePermit(false);
        } else {
            remainingWaitNanos -= delayNanos;
            delayTask = limiter.clock.scheduleUserTask(delayNanos, () -> acquirePermit(false));
        }
    }

    private void reject() {
        String message = "no permit within the maxWait of " + Duration.ofNanos(options.maxWaitNanos());
        finish(null, new RejectedExecutionException(message, lastThrottle), true);
    }

    private void finish(@Nullable R value, @Nullable Throwable error, boolean terminated) {
        operation = null;
        TaskFutures.complete(this, value, error, terminated);
    }

    @Override
    protected @Nullable CompletableFuture<?> getPendingTermination() {
        CompletableFuture<?> own = super.getPendingTermination();
        return own != null && !isAbandoned() && TaskFutures.getPendingTermination(stage) instanceof OpenResult open
                ? open
                : own;
    }

    @Override
    protected void onAbandoned(@Nullable Throwable cause) {
        Waiter queued = waiter;
        Future<?> delay = delayTask;
        CompletionStage<?> running = stage;
        if ((queued != null && queued.leaveQueue()) || (delay != null && running == null && delay.cancel(false))) {
            TaskFutures.markTerminated(this);
        } else if (running != null) {
            Stages.cancel(running);
        }
    }

    private final class Waiter extends PermitWaiter {
        private final long deadlineNanos =
                options.maxWaitNanos() == Clock.NEVER ? Clock.NEVER : limiter.clock.getNanos() + remainingWaitNanos;
        private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

        Waiter() {
            super(SingleCall.this.weight, options.priority(), RetryPolicy.DEFAULT, history, parentScope);
        }

        /** Comes after it has been queued. */
        void boundWait() {
            if (deadlineNanos == Clock.NEVER || ended.isDone()) {
                return;
            }
            long delayNanos = deadlineNanos - limiter.clock.getNanos();
            if (delayNanos <= 0) {
                expire();
            } else {
                Future<?> timeout = limiter.clock.scheduleUserTask(delayNanos, this::expire);
                ended.thenRun(() -> timeout.cancel(false));
            }
        }

        boolean leaveQueue() {
            ended.complete(true);
            return limiter.cancel(this);
        }

        @Override
        protected void onGranted(LimitPermit permit, Executor starter) {
            ended.complete(true);
            if (deadlineNanos != Clock.NEVER) {
                remainingWaitNanos = Math.max(0, deadlineNanos - limiter.clock.getNanos());
            }
            try {
                starter.execute(() -> start(permit));
            } catch (Throwable e) {
                Trampoline.runNested(() -> {
                    permit.releaseUnused();
                    onRejected(e);
                });
            }
        }

        @Override
        protected void onRejected(Throwable cause) {
            ended.complete(true);
            finish(null, cause, true);
        }

        @Override
        protected boolean isAwaited() {
            return getNumberOfDependents() > 0;
        }

        private void expire() {
            if (limiter.cancel(this)) {
                reject();
            }
        }
    }
}
