package dev.inflight.internal.job;

import dev.inflight.Job;
import dev.inflight.internal.concurrent.CallerContext;
import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.SerialEventQueue;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.job.JobStatus.State;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.internal.operation.BlockingOperation;
import dev.inflight.internal.operation.ObservedFuture;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.sink.DiscardingSink;
import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.sink.ResultSink;
import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import dev.inflight.internal.source.UnreadInputs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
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
public final class JobExecution<R extends @Nullable Object, V extends @Nullable Object> implements Attempt.Listener {
    @SuppressWarnings("rawtypes")
    private static final AtomicReferenceFieldUpdater<JobExecution, JobStatus> STATUS =
            AtomicReferenceFieldUpdater.newUpdater(JobExecution.class, JobStatus.class, "status");

    /** Completes before the job's future does, however the job ends. */
    public final CompletableFuture<JobRecord<R>> record = new CompletableFuture<>();

    final JobOptions options;
    final Schedule schedule;
    final ResultSink<R> sink;
    final AttemptTracker<R> attempts;
    final @Nullable AttemptScope parentScope = AttemptScope.getCurrent();
    final CallerContext context;

    private final InputSource source;
    private final SerialEventQueue events = new SerialEventQueue();
    private final AtomicBoolean handedOff = new AtomicBoolean();

    /** Cleared at the end, so that a future that is kept does not keep the operation. */
    private Function<@Nullable Object, ? extends @Nullable CompletionStage<?>> operation;

    private CancellableTaskFuture<V> future;
    private Function<JobRecord<R>, @Nullable V> createResult;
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
            ResultSink<R> sink) {
        this.options = options;
        this.source = source;
        this.operation = (Function<@Nullable Object, ? extends CompletionStage<?>>)
                (operation instanceof BlockingOperation<?, ?> blocking
                        ? blocking.bindToJob()
                        : Objects.requireNonNull(operation, "operation"));
        this.sink = sink;
        context = CallerContext.capture(options.bindings);
        schedule = options.createSchedule.apply(source);
        attempts = new AttemptTracker<>(this, schedule, sink);
        if (options.needsDispatcher() || parentScope != null) {
            dispatcher = new AttemptDispatcher(this);
        }
        sink.connect(this, source);
    }

    /**
     * For the thread that created it. {@code getResult} is called if the job is complete, or has ended early at the user's request;
     * then null fails it.
     */
    public void start(CancellableTaskFuture<V> jobFuture, Function<JobRecord<R>, @Nullable V> getResult) {
        future = jobFuture;
        createResult = getResult;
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
        advanceStatus(State.DRAINING, new CancellationException("the job was stopped with inputs left"), true);
        wake();
    }

    /** Notes that the future is about to be completed from outside. */
    public void abandon(@Nullable Throwable cause) {
        advanceStatus(State.ABANDONED, cause, false);
        wake();
    }

    public Job.Progress getProgress() {
        return attempts.getProgress(Optional.ofNullable(isRunning() ? dispatcher : null)
                .map(AttemptDispatcher::findHold)
                .map(held -> new Job.Hold(held.reason(), held.findEnd(), Optional.ofNullable(held.lastError()))));
    }

    @Override
    public void fail(Throwable cause) {
        markFailing(cause, false);
        wake();
    }

    /** Ends the job with an error once what is in flight has finished. */
    void drain(Throwable cause) {
        advanceStatus(State.DRAINING, cause, false);
    }

    @Override
    public void markFailing(Throwable cause, boolean requested) {
        advanceStatus(State.FAILING, cause, requested);
    }

    @Override
    public void wake() {
        if (events.signal() || tryReclaimOwnership()) {
            resume(false);
        }
    }

    @Override
    public void wakeOn(Executor starter) {
        if (events.signal()) {
            handOff(starter, () -> resume(true));
        }
    }

    @Override
    public void post(Runnable event) {
        events.add(event);
        wakeOn(Runnable::run);
    }

    @Override
    public boolean isRunning() {
        return status == JobStatus.RUNNING;
    }

    @Override
    public boolean hasEnded() {
        return (!isRunning() && !status.isBefore(State.ABANDONED)) || future.isDone();
    }

    boolean isAwaited() {
        return future.getNumberOfDependents() > 0;
    }

    @Override
    public void onCompleted(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        boolean owning = false;
        try {
            owning = events.tryAcquireOwnership();
            if (owning && options.executor == null && context.isCurrent()) {
                onDedicatedThread = false;
                if (dispatcher == null && error == null && attempt.endsWithItsStage()) {
                    attempts.concludeSuccess(attempt, value);
                } else {
                    complete(attempt, value, error);
                }
                iterateUntilIdle();
                return;
            }
            attempt.recordCompletion(value, error);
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
        boolean firstFailure = fatal != null && advanceStatus(State.FAILING, fatal, true);
        releaseSharedPermits(attempt);
        events.add(() -> handleCompletion(attempt));
        if (events.signal() || owning || tryReclaimOwnership()) {
            return true;
        }
        if (firstFailure) {
            // The owner may be inside a slow operation, and the failure must not wait for it.
            TaskFutures.complete(future, null, fatal, false);
        }
        return false;
    }

    private boolean endsJob(Attempt attempt) {
        return attempt.getState() != Attempt.State.TERMINATING
                && attempt.getCancelCause() == null
                && sink.failsImmediately()
                && schedule.failsImmediately()
                && !options.allowsFurtherAttempts()
                && !attempt.isThrottled();
    }

    /** Shared permits go back as soon as the work has terminated, even if the owner is busy. */
    private void releaseSharedPermits(Attempt attempt) {
        if (options.hasSharedLimit() && attempt.getPendingTermination() == null) {
            Objects.requireNonNull(dispatcher).permits.releaseShared(attempt);
        }
    }

    private boolean advanceStatus(State state, @Nullable Throwable cause, boolean requested) {
        JobStatus next = new JobStatus(state, cause, requested);
        return STATUS.updateAndGet(this, current -> current.isBefore(state) ? next : current) == next;
    }

    // Ownership.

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
                events.runPendingEvents();
                if (status != JobStatus.CLOSED && advance()) {
                    handOff(options.getClock(), () -> resume(true));
                    return;
                }
                if (status == JobStatus.CLOSED && attempts.getInFlightCount() == 0) {
                    markTerminated();
                }
            } while (!events.tryReleaseOwnership());
        } catch (Throwable e) {
            handleCrash(e, true);
        }
    }

    /** Starts what may start, and closes the job if it is over. Returns whether it must continue on another thread. */
    private boolean advance() {
        boolean allInputsCompleted = false;
        try {
            if (!mustCancel()) {
                sink.flush();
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
                        && sink.isEmpty()
                        && (dispatcher == null || !dispatcher.hasQueuedInputs())
                        && schedule.getPendingInputs().isEmpty()
                        && source.isExhausted();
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
        return (!isRunning() && !status.isBefore(State.FAILING)) || future.isDone();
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
            IndexedInput next = inputs.next();
            long index = next.index();
            Object input = next.input();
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

    CompletionStage<?> callOperation(@Nullable Object input, AttemptScope scope) {
        return scope.callOperation(operation, input);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void awaitStage(Attempt attempt, CompletionStage<?> stage) {
        attempts.occupySlot(attempt, stage);
        if (Stages.isKnownDone(stage)) {
            // Not in a callback, whose stage would discard a StackOverflowError.
            CompletableFuture<?> done = (CompletableFuture<?>) stage;
            Throwable error = Stages.getError(done);
            complete(attempt, error == null ? done.getNow(null) : null, error);
            return;
        }
        try {
            stage.whenComplete(attempt);
        } catch (Throwable e) {
            attempt.accept(null, e);
        }
    }

    private void complete(Attempt attempt, @Nullable Object value, @Nullable Throwable error) {
        attempt.recordCompletion(value, error);
        releaseSharedPermits(attempt);
        handleCompletion(attempt);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handleCompletion(Attempt attempt) {
        CompletableFuture<?> termination = attempt.getPendingTermination();
        if (dispatcher == null && status != JobStatus.CLOSED && (attempt.hasOpenResult() || attempt.isThrottled())) {
            dispatcher = new AttemptDispatcher(this);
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
        if (attempt.getPendingTermination() != null && sink instanceof DiscardingSink) {
            ObservedFuture.discardResult(attempt.getStage());
        }
        if (dispatcher == null) {
            attempts.closeAttempt(attempt);
            attempts.recordOutcome(attempt, error == null ? null : Stages.unwrap(error));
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

    // The end.

    private void close(boolean allInputsCompleted) {
        // Outcomes that have arrived are still delivered.
        events.runPendingEvents();
        boolean cancels = mustCancel();
        if (cancels) {
            recordFatalFailure();
        }
        List<IndexedInput> queuedInputs = new ArrayList<>(schedule.getPendingInputs());
        if (dispatcher != null) {
            dispatcher.close(queuedInputs);
        }
        JobStatus last = STATUS.getAndSet(this, JobStatus.CLOSED);
        operation = _ -> null;
        if (cancels) {
            attempts.getLiveAttempts().stream()
                    .map(Attempt::getStage)
                    .filter(Objects::nonNull)
                    .forEach(Stages::cancel);
            events.runPendingEvents();
        }
        Throwable stopCause = allInputsCompleted && last.state() != State.FAILING ? null : last.getStopCause();
        Map<Long, @Nullable Object> unstarted = attempts.closeOpenAttempts(queuedInputs);
        UnreadInputs unread = new UnreadInputs(source, crashed || source.hasFailed() ? stopCause : null);
        boolean terminated = attempts.getInFlightCount() == 0;
        source.close(attempts.cutOffInputs, closeFailure -> {
            Throwable cause = closeFailure == null ? stopCause : closeFailure;
            JobRecord<R> jobRecord = new JobRecord<>(sink, attempts.cutOffInputs, unstarted, unread, cause);
            record.complete(jobRecord);
            V result = cause == null || last.requested() ? createResult.apply(jobRecord) : null;
            TaskFutures.complete(future, result, result == null ? cause : null, terminated);
        });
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

    private void markTerminated() {
        if (dispatcher != null) {
            dispatcher.deadlines.cancel();
        }
        TaskFutures.markTerminated(future);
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
                    // The crash may have left events in the queue.
                    events.signal();
                    runEventLoop(false);
                } else {
                    record.completeExceptionally(error);
                    TaskFutures.markTerminated(future);
                }
            });
        }
    }
}
