package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.ObservedFuture;
import dev.inflight.internal.concurrent.SerialEventQueue;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.VarHandles;
import dev.inflight.internal.limit.AttemptResult;
import dev.inflight.internal.limit.AttemptScope;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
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
    private final SerialEventQueue<JobEvent> events = new SerialEventQueue<>();
    private final Schedule schedule;
    private final ResultSink<R, V> sink;
    private final AttemptTracker<R> attempts;
    private final CompletableFuture<JobRecord<R>> record = new CompletableFuture<>();
    private final boolean hasSharedLimit;
    private final @Nullable AttemptScope parentScope = AttemptScope.getCurrent();
    /** Cleared at the end, so that a future that is kept does not keep the operation. */
    private Function<@Nullable Object, ? extends @Nullable CompletionStage<?>> operation;

    private CancellableTaskFuture<V> future;
    private @Nullable AttemptDispatcher dispatcher;
    private volatile JobStatus status = JobStatus.RUNNING;
    /** A task that goes on with the job is on its way to another thread. */
    private volatile boolean rescheduled;

    private boolean crashed;

    @SuppressWarnings("unchecked") // The operation gets only what the source gave.
    public JobExecution(
            JobOptions options,
            InputSource source,
            Function<?, ? extends CompletionStage<?>> operation,
            ResultSink<R, V> sink) {
        this.options = options;
        this.operation = (Function<@Nullable Object, ? extends CompletionStage<?>>)
                Objects.requireNonNull(operation, "operation");
        this.sink = sink;
        schedule = options.createSchedule.apply(source);
        attempts = new AttemptTracker<>(this, this, schedule, sink);
        hasSharedLimit = options.hasSharedLimit();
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
        if (options.bindings == null) {
            openSource();
        } else {
            options.bindings.run(this::openSource);
        }
        resume();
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

    public long getStartedCount() {
        return attempts.startedCount;
    }

    public long getSucceededCount() {
        return attempts.succeededCount;
    }

    public long getFailedCount() {
        return attempts.failedCount;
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
        if (acquireOwnershipOrWakeOwner()) {
            runEventLoop(false);
        }
    }

    @Override
    public void wakeOn(Executor starter) {
        if (acquireOwnershipOrWakeOwner()) {
            try {
                starter.execute(this::resume);
            } catch (Throwable e) {
                markFailing(e, false);
                resume();
            }
        }
    }

    @Override
    public void onTimerExpired() {
        if (enqueue(new JobEvent.TimerExpired())) {
            resume();
        }
    }

    @Override
    public boolean isAwaited() {
        return future.getNumberOfDependents() > 0;
    }

    @Override
    public void onCompleted(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        boolean owning = false;
        try {
            // With scoped values, user code must run inside the event loop, which binds them.
            owning = options.bindings == null && events.tryAcquireOwnership();
            if (owning) {
                checkTermination(attempt, error, true);
                handleCompletion(attempt, value, error);
            } else {
                owning = enqueueCompletion(attempt, value, error);
            }
        } catch (Throwable e) {
            handleCrash(e, owning);
            return;
        }
        if (owning) {
            runEventLoop(false);
        }
    }

    /** Returns true if the job had no owner, and the caller has become it. */
    private boolean enqueueCompletion(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        Throwable fatal = error != null && endsJob(attempt, error) ? Stages.unwrap(error) : null;
        attempt.value = value;
        attempt.error = error;
        attempt.completionQueued = true;
        // First, or the owner could start another call with the permit that this one frees.
        boolean firstFailure = fatal != null && markFailing(fatal, true);
        checkTermination(attempt, error, false);
        if (enqueue(attempt)) {
            return true;
        }
        if (firstFailure) {
            // The owner may be inside a slow operation, and the failure must not wait for it.
            TaskFutures.<V>complete(future, null, fatal, false);
        }
        return false;
    }

    private boolean endsJob(Attempt attempt, Throwable error) {
        Admission admission = attempt.admission;
        return !attempt.awaitingTermination
                && (admission == null || admission.cancelCause == null)
                && sink.failsImmediately()
                && schedule.failsImmediately()
                && !options.allowsFurtherAttempts()
                && AttemptResult.findThrottle(error) == null;
    }

    /** Notes work that outlives the stage. If there is none, shared permits go back at once, even if the owner is busy. */
    private void checkTermination(Attempt attempt, @Nullable Throwable error, boolean owning) {
        CompletionStage<?> termination = TaskFutures.getPendingTermination(attempt.stage);
        if (termination != null && AttemptResult.findThrottle(error) == null) {
            attempt.pendingTermination = termination;
        } else if (hasSharedLimit) {
            Objects.requireNonNull(dispatcher).releaseSharedPermits(attempt, error, owning && !sink.hasListener());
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

    private boolean acquireOwnershipOrWakeOwner() {
        return events.tryAcquireOwnership() || events.enqueueOrAcquireOwnership(new JobEvent.Wakeup());
    }

    /** Enqueues an event, and returns whether the caller has become the owner and must run the event loop. */
    private boolean enqueue(JobEvent event) {
        boolean owning = events.enqueueOrAcquireOwnership(event);
        if (owning) {
            events.enqueueOrAcquireOwnership(event);
        }
        return owning;
    }

    // The event loop.

    /** Goes on with the job on a thread that is the job's to keep. */
    private void resume() {
        runEventLoop(options.executor == null);
    }

    /** With {@code onHomeThread}, the job may start any number of operations on this thread. */
    private void runEventLoop(boolean onHomeThread) {
        if (options.bindings == null) {
            iterateUntilIdle(onHomeThread);
        } else {
            options.bindings.run(() -> iterateUntilIdle(onHomeThread));
        }
    }

    private void iterateUntilIdle(boolean onHomeThread) {
        boolean mustReschedule;
        try {
            do {
                if (events.hasPendingEvents() && (dispatcher == null || !mayStartGranted(dispatcher, onHomeThread))) {
                    processEvents();
                }
                mustReschedule = status != JobStatus.CLOSED && advance(onHomeThread);
                if (status == JobStatus.CLOSED) {
                    advanceAfterClose();
                }
            } while (!events.tryReleaseOwnership());
        } catch (Throwable e) {
            handleCrash(e, true);
            return;
        }
        if (mustReschedule && !rescheduled) {
            reschedule();
        }
    }

    private boolean mayStartGranted(AttemptDispatcher current, boolean onHomeThread) {
        return sink.hasListener()
                && (onHomeThread || options.executor == null)
                && isRunning()
                && current.hasRemoteAnswers();
    }

    private void processEvents() {
        events.collect();
        for (JobEvent event = events.poll(); event != null; event = events.poll()) {
            switch (event) {
                case Attempt attempt -> {
                    Object value = attempt.value;
                    Throwable error = attempt.error;
                    attempt.value = null;
                    attempt.error = null;
                    handleCompletion(attempt, value, error);
                }
                case JobEvent.TimerExpired _ ->
                    Objects.requireNonNull(dispatcher).markTimerExpired();
                case JobEvent.Wakeup _ -> {}
            }
        }
    }

    private void reschedule() {
        rescheduled = true;
        try {
            (options.executor == null ? options.getClock() : options.executor).execute(() -> {
                rescheduled = false;
                if (acquireOwnershipOrWakeOwner()) {
                    runEventLoop(true);
                }
            });
        } catch (Throwable e) {
            fail(e);
        }
    }

    /** Starts what may start, and closes the job if it is over. Returns whether it must go on in another thread. */
    private boolean advance(boolean onHomeThread) {
        boolean mustReschedule = false;
        boolean allInputsCompleted = false;
        try {
            if (!mustCancel()) {
                sink.flush();
                if (dispatcher == null) {
                    startWithoutDispatcher();
                }
                // The first throttle creates one.
                mustReschedule = dispatcher != null && dispatcher.dispatch(onHomeThread);
                if (attempts.awaitedCount > 0 && isRunning()) {
                    return mustReschedule;
                }
            }
            if (!mustCancel()) {
                if (attempts.awaitedCount > 0 || events.hasPendingEvents()) {
                    return mustReschedule;
                }
                allInputsCompleted = attempts.openCount == 0
                        && (dispatcher == null || !dispatcher.hasQueuedInputs())
                        && sink.isEmpty()
                        && schedule.isExhausted();
                if (!allInputsCompleted && isRunning()) {
                    return mustReschedule;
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
        while (tracker.inFlightCount < limit
                && !events.hasPendingEvents()
                && isRunning()
                && dispatcher == null
                && inputs.hasNext()) {
            Object input = inputs.next();
            long index = inputs.getLastIndex();
            if (!isRunning()) {
                tracker.openAttempt(index, input).fresh = true;
                return;
            }
            tracker.startedCount++;
            CompletionStage<?> stage;
            try {
                stage = Stages.requireStage(call.apply(input));
            } catch (Throwable e) {
                // Not through Stages.call: a stage that merges with this one could no longer stay off the heap.
                awaitStage(tracker.openAttempt(index, input), CompletableFuture.failedFuture(e), false);
                continue;
            }
            if (Stages.isKnownDone(stage) && !((CompletableFuture<?>) stage).isCompletedExceptionally()) {
                tracker.recordSuccess(index, input, ((CompletableFuture<?>) stage).getNow(null));
            } else {
                awaitStage(tracker.openAttempt(index, input), stage, false);
            }
        }
    }

    @Override
    @SuppressWarnings("NullAway") // It cannot see that the operation takes null.
    public CompletionStage<?> callOperation(@Nullable Object input, AttemptScope.@Nullable Source scopeSource) {
        return scopeSource == null
                ? Stages.call(operation, input)
                : AttemptScope.callOperation(scopeSource, operation, input);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void awaitStage(Attempt attempt, CompletionStage<?> stage, boolean deferCompletion) {
        attempts.occupySlot(attempt, stage);
        if (!deferCompletion && Stages.isKnownDone(stage)) {
            handleCompletedFuture(attempt, (CompletableFuture<?>) stage);
            return;
        }
        try {
            stage.whenComplete(attempt);
        } catch (Throwable e) {
            attempt.accept(null, e);
        }
    }

    private void handleCompletedFuture(Attempt attempt, CompletableFuture<?> done) {
        Throwable error =
                done.isCompletedExceptionally() ? done.handle((_, e) -> e).join() : null;
        checkTermination(attempt, error, true);
        handleCompletion(attempt, error == null ? done.getNow(null) : null, error);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handleCompletion(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        CompletionStage<?> termination = attempt.pendingTermination;
        if (dispatcher == null
                && error != null
                && status != JobStatus.CLOSED
                && AttemptResult.findThrottle(error) != null) {
            dispatcher = createDispatcher();
        }
        AttemptDispatcher current = dispatcher;
        if (current != null) {
            current.onCompleted(attempt, error, termination == null);
        }
        if (attempt.open && !attempt.awaitingTermination) {
            recordOutcome(attempt, value, error);
        } else if (!attempt.awaitingTermination) {
            ObservedFuture.discardResult(attempt.stage);
        }
        attempt.awaitingTermination = termination != null;
        if (termination != null) {
            attempt.pendingTermination = null;
            termination.whenComplete(attempt);
            return;
        }
        if (current != null) {
            current.onSlotReleased(attempt);
        }
        attempts.releaseSlot(attempt);
    }

    private void recordOutcome(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        if (error == null && dispatcher == null) {
            attempts.closeAttempt(attempt);
            attempts.recordSuccess(attempt.index, attempt.input, value);
        } else if (error == null) {
            Objects.requireNonNull(dispatcher).recordSuccess(attempt, value);
        } else if (status == JobStatus.CLOSED) {
            // The cancellation that closing causes is no outcome.
            return;
        } else if (dispatcher == null) {
            attempts.closeAttempt(attempt);
            attempts.recordFailure(attempt.index, attempt.input, Stages.unwrap(error));
        } else {
            dispatcher.recordFailure(attempt, Stages.unwrap(error));
        }
    }

    @Override
    public boolean isRunning() {
        return status == JobStatus.RUNNING;
    }

    @Override
    public boolean hasPendingEvents() {
        return events.hasPendingEvents();
    }

    @Override
    public boolean canDeliver() {
        return (isRunning() || status.isBefore(JobStatus.State.ABANDONED)) && !future.isDone();
    }

    @Override
    public void beginUserCode() {
        if (dispatcher != null) {
            dispatcher.setBusy(true);
        }
    }

    @Override
    public void endUserCode() {
        if (dispatcher != null) {
            dispatcher.setBusy(false);
        }
    }

    private void openSource() {
        try {
            schedule.source.open(this);
        } catch (Throwable e) {
            markFailing(e, false);
        }
    }

    private AttemptDispatcher createDispatcher() {
        return new AttemptDispatcher(options, this, attempts, schedule, parentScope);
    }

    // The end.

    private void close(boolean allInputsCompleted) {
        // Outcomes that have arrived are still delivered.
        processEvents();
        boolean cancels = mustCancel();
        if (cancels) {
            recordFatalFailure();
        }
        if (dispatcher != null) {
            dispatcher.close();
        }
        schedule.source.close();
        JobStatus last = (JobStatus) STATUS.getAndSet(this, JobStatus.CLOSED);
        operation = _ -> null;
        if (cancels) {
            attempts.forEachAttempt(attempt -> {
                if (attempt.stage != null) {
                    Stages.cancel(attempt.stage);
                }
            });
            processEvents();
        }
        boolean complete = allInputsCompleted && last.state() != JobStatus.State.FAILING;
        Throwable cause = complete ? null : getStopCause(last);
        JobRecord<R> jobRecord = new JobRecord<R>(
                sink::getRetainedOutcomes,
                sink.hasListener(),
                allInputsCompleted ? IncompleteInputs.NONE : collectIncompleteInputs(cause),
                cause);
        boolean terminated = attempts.inFlightCount == 0;
        schedule.source.<R>finish(jobRecord, finished -> completeFuture(finished, last, terminated));
    }

    /** Any thread may call it, once the job is closed. */
    private void completeFuture(JobRecord<R> jobRecord, JobStatus last, boolean terminated) {
        record.complete(jobRecord);
        if (last.state() != JobStatus.State.ABANDONED && !future.isDone()) {
            Throwable cause = jobRecord.stopCause();
            V result = cause == null
                    ? sink.getResult(jobRecord, schedule.source.getReadCount())
                    : last.requested() ? sink.getPartialResult(jobRecord) : null;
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
        attempts.forEachAttempt(attempt -> {
            Throwable error = attempt.error;
            if (attempt.open && error != null && Stages.unwrap(error) == status.cause()) {
                recordOutcome(attempt, null, error);
            }
        });
    }

    private IncompleteInputs collectIncompleteInputs(@Nullable Throwable cause) {
        NavigableMap<Long, @Nullable Object> unstarted = new TreeMap<>();
        if (dispatcher != null) {
            dispatcher.drainPendingInputsTo(unstarted);
        }
        return attempts.collectIncompleteInputs(unstarted, crashed || schedule.source.hasFailed() ? cause : null);
    }

    private void advanceAfterClose() {
        if (attempts.inFlightCount == 0) {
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
