package dev.inflight.internal.job;

import dev.inflight.Job;
import dev.inflight.internal.checkpoint.CheckpointInputSource;
import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.OpenResult;
import dev.inflight.internal.concurrent.SerialEventQueue;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.VarHandles;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.internal.operation.BlockingOperation;
import dev.inflight.internal.operation.ObservedFuture;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.sink.ResultSink;
import dev.inflight.internal.source.IncompleteInputs;
import dev.inflight.internal.source.InputSource;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One job's event loop. It starts what its {@link Schedule} and {@link AttemptDispatcher} allow, passes outcomes to its
 * {@link ResultSink}, and completes the job's future.
 *
 * <p>One thread at a time owns the job (see {@link SerialEventQueue}), and only the owner calls user code or touches a
 * field that is not volatile. A thread that completes a stage becomes the owner if there is none, and otherwise enqueues
 * an event and returns; nobody waits. Any thread may advance {@code status} by compare-and-set (see {@link JobStatus}),
 * and then wakes the owner, who does the rest. Only the owner sets {@code CLOSED}.
 *
 * <p>An owner that must not continue on its thread sets {@code handedOff} and submits a task. Whoever clears that flag is the
 * next owner: the task, or a thread that ends the job, which therefore never waits for a busy executor.
 *
 * <p>A job without options has no dispatcher until it is throttled, and uses no thread, lock or clock.
 *
 * @param <R> the type of one input's result
 * @param <V> the type of the job's result
 */
// The future is set by start, before the creator gives up ownership. RUNNING and CLOSED are singletons.
@SuppressWarnings({"NullAway.Init", "ReferenceEquality"})
public final class JobExecution<R extends @Nullable Object, V extends @Nullable Object>
        implements AttemptDispatcher.Host, Attempt.Listener, AttemptTracker.FailureHandler {
    private static final VarHandle STATUS = VarHandles.findField(MethodHandles.lookup(), "status", JobStatus.class);

    private final JobOptions options;
    private final SerialEventQueue events = new SerialEventQueue();
    private final InputSource source;
    private final Schedule schedule;
    private final ResultSink<R, V> sink;
    private final AttemptTracker<R> attempts;
    private final CompletableFuture<JobRecord<R>> record = new CompletableFuture<>();
    private final AtomicBoolean handedOff = new AtomicBoolean();
    private final @Nullable AttemptScope parentScope = AttemptScope.getCurrent();
    private final CallerContext context;

    /** Cleared at the end, so that a future that is kept does not keep the operation. */
    private Function<@Nullable Object, ? extends @Nullable CompletionStage<?>> operation;

    private CancellableTaskFuture<V> future;
    private @Nullable AttemptDispatcher dispatcher;
    private volatile JobStatus status = JobStatus.RUNNING;
    /** Whether the owner is the calling thread, a library thread or, if the job has an executor, a thread of that. */
    private boolean onDedicatedThread;

    private boolean crashed;

    @SuppressWarnings("unchecked") // The operation gets only what the source gave.
    public JobExecution(
            JobOptions options,
            InputSource source,
            Function<?, ? extends CompletionStage<?>> operation,
            ResultSink<R, V> sink) {
        this.options = options;
        this.source = source;
        this.operation = (Function<@Nullable Object, ? extends CompletionStage<?>>)
                BlockingOperation.bindToJob(Objects.requireNonNull(operation, "operation"));
        this.sink = sink;
        context = CallerContext.capture(options.bindings);
        schedule = options.createSchedule.apply(source);
        attempts = new AttemptTracker<>(this, this, schedule, sink);
        if (options.needsDispatcher() || parentScope != null) {
            dispatcher = createDispatcher();
        }
        sink.connect(this, source);
    }

    /** For the thread that created it. */
    public void start(CancellableTaskFuture<V> jobFuture) {
        future = jobFuture;
        CrashGuard.reserveMemory();
        CrashGuard.probeStack();
        try {
            context.run(() -> source.open(this));
        } catch (Throwable e) {
            markFailing(e, false);
        }
        resume(true);
    }

    // What any thread may call.

    public void stop() {
        advanceStatus(
                JobStatus.State.DRAINING, new CancellationException("the job was stopped with inputs left"), true);
        wake();
    }

    /** Notes that the future is about to be completed from outside. */
    public void abandon(@Nullable Throwable cause) {
        advanceStatus(JobStatus.State.ABANDONED, cause, false);
        wake();
    }

    public Job.Progress getProgress() {
        long skippedCount = source.getSkippedCount();
        long succeededCount = attempts.getSucceededCount() + skippedCount;
        long failedCount = attempts.getFailedCount();
        int retryingCount = attempts.getRetryingCount();
        // Starts are read last, so they are never fewer than the ends; and a loop that polls cannot cache any.
        VarHandle.acquireFence();
        long startedCount = attempts.getStartedCount() + skippedCount;
        Optional<Job.Hold> hold = Optional.ofNullable(isRunning() ? dispatcher : null)
                .map(AttemptDispatcher::findHold)
                .map(held -> new Job.Hold(held.reason(), held.findEnd(), Optional.ofNullable(held.lastError())));
        return new Job.Progress(startedCount, succeededCount, failedCount, skippedCount, retryingCount, hold);
    }

    /** Returns a future that completes before the job's does, however the job ends. */
    public CompletableFuture<JobRecord<R>> getRecord() {
        return record;
    }

    @Override
    public void fail(Throwable cause) {
        markFailing(cause, false);
        wake();
    }

    @Override
    public void drain(Throwable cause) {
        advanceStatus(JobStatus.State.DRAINING, cause, false);
    }

    @Override
    public boolean markFailing(Throwable cause, boolean requested) {
        return advanceStatus(JobStatus.State.FAILING, cause, requested);
    }

    @Override
    public void wake() {
        if (acquireOwnershipOrWakeOwner() || tryReclaimOwnership()) {
            resume(false);
        }
    }

    @Override
    public void wakeOn(Executor starter) {
        if (acquireOwnershipOrWakeOwner()) {
            handOff(starter, () -> resume(true));
        }
    }

    @Override
    public boolean isRunning() {
        return status == JobStatus.RUNNING;
    }

    @Override
    public boolean hasEnded() {
        return (!isRunning() && !status.isBefore(JobStatus.State.ABANDONED)) || future.isDone();
    }

    @Override
    public boolean isAwaited() {
        return future.getNumberOfDependents() > 0;
    }

    @Override
    public void onCompleted(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        boolean owning = false;
        try {
            owning = events.tryAcquireOwnership();
            attempt.recordCompletion(value, error);
            if (owning && options.executor == null && context.isCurrent()) {
                onDedicatedThread = false;
                releaseSharedPermits(attempt);
                handleCompletion(attempt);
                iterateUntilIdle();
                return;
            }
            owning = enqueueCompletion(attempt, owning);
        } catch (Throwable e) {
            handleCrash(e, owning);
            return;
        }
        if (owning) {
            resume(false);
        }
    }

    /** Returns whether the caller is the owner afterwards. */
    private boolean enqueueCompletion(Attempt attempt, boolean owning) {
        Throwable error = attempt.getError();
        Throwable fatal = error != null && endsJob(attempt) ? Stages.unwrap(error) : null;
        // First, or the owner could start another call with the permit that this one frees.
        boolean firstFailure = fatal != null && markFailing(fatal, true);
        releaseSharedPermits(attempt);
        if (events.enqueue(attempt) || owning || tryReclaimOwnership()) {
            return true;
        }
        if (firstFailure) {
            // The owner may be inside a slow operation, and the failure must not wait for it.
            TaskFutures.<V>complete(future, null, fatal, false);
        }
        return false;
    }

    private boolean endsJob(Attempt attempt) {
        AttemptPermits permits = attempt.getPermits();
        return attempt.getState() != Attempt.State.TERMINATING
                && (permits == null || permits.getCancelCause() == null)
                && sink.failsImmediately()
                && schedule.failsImmediately()
                && !options.allowsFurtherAttempts()
                && !Objects.requireNonNull(attempt.getAttemptClass()).isThrottled();
    }

    /** Shared permits go back as soon as the work has terminated, even if the owner is busy. */
    private void releaseSharedPermits(Attempt attempt) {
        if (options.hasSharedLimit() && attempt.getPendingTermination() == null) {
            Objects.requireNonNull(dispatcher).releaseSharedPermits(attempt);
        }
    }

    private boolean advanceStatus(JobStatus.State state, @Nullable Throwable cause, boolean requested) {
        for (JobStatus current = status; current.isBefore(state); current = status) {
            if (STATUS.compareAndSet(this, current, new JobStatus(state, cause, requested))) {
                return true;
            }
        }
        return false;
    }

    // Ownership.

    private boolean acquireOwnershipOrWakeOwner() {
        return events.tryAcquireOwnership() || events.enqueue(new SerialEventQueue.Event());
    }

    private boolean tryReclaimOwnership() {
        return handedOff.get() && mustCancel() && handedOff.compareAndSet(true, false);
    }

    private void handOff(Executor executor, Runnable continuation) {
        handedOff.set(true);
        try {
            executor.execute(() -> {
                if (handedOff.compareAndSet(true, false)) {
                    continuation.run();
                }
            });
        } catch (Throwable e) {
            markFailing(e, false);
        }
        if (tryReclaimOwnership()) {
            runEventLoop(false);
        }
    }

    /** Continues the job that this thread owns: on its executor if it has one, unless it only has to be cancelled. */
    private void resume(boolean dedicated) {
        if (options.executor == null || mustCancel()) {
            runEventLoop(dedicated && options.executor == null);
        } else {
            handOff(options.executor, () -> runEventLoop(true));
        }
    }

    @Override
    public void runUserCode(Runnable task) {
        if (options.executor == null || onDedicatedThread) {
            task.run();
        } else {
            options.executor.execute(() -> context.run(task));
        }
    }

    // The event loop.

    private void runEventLoop(boolean dedicated) {
        onDedicatedThread = dedicated;
        if (context.isCurrent()) {
            iterateUntilIdle();
        } else {
            context.run(this::iterateUntilIdle);
        }
    }

    private void iterateUntilIdle() {
        try {
            do {
                if (events.hasPendingEvents()) {
                    processEvents();
                }
                if (status != JobStatus.CLOSED && advance()) {
                    handOff(options.getClock(), () -> resume(true));
                    return;
                }
                if (status == JobStatus.CLOSED) {
                    advanceAfterClose();
                }
            } while (!events.tryReleaseOwnership());
        } catch (Throwable e) {
            handleCrash(e, true);
        }
    }

    private void processEvents() {
        events.collect();
        for (SerialEventQueue.Event event = events.poll(); event != null; event = events.poll()) {
            // Any other event says that something that the owner polls has changed.
            if (event instanceof Attempt attempt) {
                handleCompletion(attempt);
            }
        }
    }

    /** Starts what may start, and closes the job if it is over. Returns whether it must continue on another thread. */
    private boolean advance() {
        boolean allInputsCompleted = false;
        try {
            if (!mustCancel()) {
                sink.flush();
                source.flushIfDue();
                if (dispatcher == null) {
                    startWithoutDispatcher();
                }
                // The first throttle creates one.
                if (dispatcher != null && dispatcher.dispatch(onDedicatedThread)) {
                    return true;
                }
                if (attempts.getAwaitedCount() > 0 && isRunning()) {
                    return false;
                }
            }
            if (!mustCancel()) {
                if (attempts.getAwaitedCount() > 0 || events.hasPendingEvents()) {
                    return false;
                }
                allInputsCompleted = attempts.getWaitingCount() == 0
                        && (dispatcher == null || !dispatcher.hasQueuedInputs())
                        && sink.isEmpty()
                        && schedule.isExhausted();
                if (!allInputsCompleted && isRunning()) {
                    return false;
                }
            }
        } catch (Throwable e) {
            attempts.recordReadFailure(Stages.unwrap(e));
            wake();
            return false;
        }
        close(allInputsCompleted);
        return false;
    }

    /** The future can be completed in ways that it cannot report, such as completeAsync. */
    private boolean mustCancel() {
        return (!isRunning() && !status.isBefore(JobStatus.State.FAILING)) || future.isDone();
    }

    /** The fast path, on which a stage that is complete already needs no attempt. */
    @SuppressWarnings("NullAway") // It cannot see that the operation takes null.
    private void startWithoutDispatcher() {
        // In locals, or each volatile read would have them loaded and their types checked again.
        Schedule inputs = schedule;
        AttemptTracker<R> tracker = attempts;
        Function<@Nullable Object, ? extends @Nullable CompletionStage<?>> call = operation;
        int limit = options.limit;
        while (tracker.getInFlightCount() < limit
                && !events.hasPendingEvents()
                && isRunning()
                && dispatcher == null
                && inputs.hasNext()) {
            Object input = inputs.next();
            long index = inputs.getLastIndex();
            if (!isRunning()) {
                tracker.openFirstAttempt(index, input, null);
                return;
            }
            tracker.countStart();
            CompletionStage<?> stage;
            try {
                stage = Stages.requireStage(call.apply(input));
            } catch (Throwable e) {
                // Not through Stages.call: a stage that merges with this one could no longer stay off the heap.
                awaitStage(tracker.openFirstAttempt(index, input, null), CompletableFuture.failedFuture(e));
                continue;
            }
            if (Stages.isKnownDone(stage) && !((CompletableFuture<?>) stage).isCompletedExceptionally()) {
                tracker.recordSuccess(index, input, ((CompletableFuture<?>) stage).getNow(null));
            } else {
                awaitStage(tracker.openFirstAttempt(index, input, null), stage);
            }
        }
    }

    @Override
    public CompletionStage<?> callOperation(@Nullable Object input, AttemptScope scope) {
        return scope.<@Nullable Object>callOperation(operation, input);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void awaitStage(Attempt attempt, CompletionStage<?> stage) {
        attempts.occupySlot(attempt, stage);
        if (Stages.isKnownDone(stage)) {
            // Not in a callback, whose stage would discard a StackOverflowError.
            CompletableFuture<?> done = (CompletableFuture<?>) stage;
            Throwable error =
                    done.isCompletedExceptionally() ? done.handle((_, e) -> e).join() : null;
            attempt.recordCompletion(error == null ? done.getNow(null) : null, error);
            releaseSharedPermits(attempt);
            handleCompletion(attempt);
            return;
        }
        try {
            stage.whenComplete(attempt);
        } catch (Throwable e) {
            attempt.accept(null, e);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handleCompletion(Attempt attempt) {
        CompletableFuture<?> termination = attempt.getPendingTermination();
        if (dispatcher == null
                && termination == null
                && attempt.getError() == null
                && attempt.getState() == Attempt.State.IN_FLIGHT) {
            attempts.concludeSuccess(attempt);
            return;
        }
        if (dispatcher == null
                && status != JobStatus.CLOSED
                && (termination instanceof OpenResult
                        || Objects.requireNonNull(attempt.getAttemptClass()).isThrottled())) {
            dispatcher = createDispatcher();
        }
        if (dispatcher != null) {
            dispatcher.onCompleted(attempt);
        }
        if (attempt.isOpen()) {
            recordOutcome(attempt);
        } else if (attempt.getState() == Attempt.State.SUPERSEDED) {
            ObservedFuture.discardResult(attempt.getStage());
        }
        if (termination != null) {
            attempt.markTerminating();
            termination.whenComplete(attempt);
            return;
        }
        if (dispatcher != null) {
            dispatcher.releaseKeySlot(attempt);
        }
        attempts.releaseSlot(attempt);
    }

    private void recordOutcome(Attempt attempt) {
        Throwable error = attempt.getError();
        if (error != null && status == JobStatus.CLOSED) {
            // The cancellation that closing causes is no outcome.
            attempts.cutOff(attempt);
            return;
        }
        if (attempt.getPendingTermination() != null && sink.discardsValues()) {
            ObservedFuture.discardResult(attempt.getStage());
        }
        if (dispatcher == null) {
            attempts.closeAttempt(attempt);
            if (error == null) {
                attempts.recordSuccess(attempt.getIndex(), attempt.getInput(), attempt.getValue());
            } else {
                attempts.recordFailure(attempt.getIndex(), attempt.getInput(), Stages.unwrap(error));
            }
        } else if (error == null) {
            dispatcher.recordSuccess(attempt);
        } else {
            dispatcher.recordFailure(attempt, error);
        }
    }

    @Override
    public boolean hasPendingEvents() {
        return events.hasPendingEvents();
    }

    @Override
    public boolean canDeliver() {
        return !hasEnded() && (options.executor == null || onDedicatedThread);
    }

    private AttemptDispatcher createDispatcher() {
        return new AttemptDispatcher(options, this, attempts, schedule, sink, parentScope, context);
    }

    // The end.

    private void close(boolean allInputsCompleted) {
        // Outcomes that have arrived are still delivered.
        processEvents();
        boolean cancels = mustCancel();
        if (cancels) {
            recordFatalFailure();
        }
        NavigableMap<Long, @Nullable Object> unstarted = new TreeMap<>();
        if (dispatcher != null) {
            dispatcher.close(unstarted);
        }
        source.close();
        JobStatus last = (JobStatus) STATUS.getAndSet(this, JobStatus.CLOSED);
        operation = _ -> null;
        boolean complete = allInputsCompleted && last.state() != JobStatus.State.FAILING;
        Throwable cause = complete ? null : getStopCause(last);
        if (cancels) {
            attempts.getLiveAttempts().stream()
                    .map(Attempt::getStage)
                    .filter(Objects::nonNull)
                    .forEach(Stages::cancel);
            processEvents();
        }
        JobRecord<R> jobRecord = new JobRecord<R>(
                sink::getRetainedOutcomes,
                sink.hasListener(),
                allInputsCompleted
                        ? IncompleteInputs.NONE
                        : attempts.collectIncompleteInputs(unstarted, crashed || source.hasFailed() ? cause : null),
                cause);
        boolean terminated = attempts.getInFlightCount() == 0;
        if (source instanceof CheckpointInputSource checkpoint) {
            checkpoint.<R>finish(jobRecord, finished -> completeFuture(finished, last, terminated));
        } else {
            completeFuture(jobRecord, last, terminated);
        }
    }

    /** Any thread may call it, once the job is closed. */
    private void completeFuture(JobRecord<R> jobRecord, JobStatus last, boolean terminated) {
        record.complete(jobRecord);
        if (last.state() != JobStatus.State.ABANDONED && !future.isDone()) {
            Throwable cause = jobRecord.stopCause();
            V result = cause == null || last.requested() ? sink.getResult(jobRecord) : null;
            TaskFutures.<V>complete(future, result, result == null ? cause : null, terminated);
        }
    }

    private static Throwable getStopCause(JobStatus last) {
        return last.cause() == null
                ? new CancellationException("the job's future was cancelled or completed from outside")
                : last.cause();
    }

    /** The failure that has ended the job may still be on its way to the event queue. */
    private void recordFatalFailure() {
        for (Attempt attempt : attempts.getLiveAttempts()) {
            Throwable error = attempt.getError();
            if (attempt.isOpen() && error != null && Stages.unwrap(error) == status.cause()) {
                recordOutcome(attempt);
            }
        }
    }

    private void advanceAfterClose() {
        if (attempts.getInFlightCount() == 0) {
            TaskFutures.markTerminated(future);
        }
        if (dispatcher != null) {
            dispatcher.processDeadlinesAfterClose();
        }
    }

    /** The library itself has thrown. The job is closed on a new stack, unless that has been tried. */
    private void handleCrash(Throwable error, boolean owning) {
        CrashGuard.releaseMemory();
        boolean mayClose = owning && status != JobStatus.CLOSED && !crashed;
        crashed |= owning;
        try {
            markFailing(error, false);
        } finally {
            CrashGuard.failAndCleanUp(future, error, () -> {
                if (!owning) {
                    fail(error);
                } else if (mayClose) {
                    runEventLoop(false);
                } else {
                    record.completeExceptionally(error);
                    TaskFutures.markTerminated(future);
                }
            });
        }
    }
}
