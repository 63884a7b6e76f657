package dev.inflight.internal.job;

import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.limit.AttemptScope;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.ThrottleDecision;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Starts and concludes a job's attempts where more than the schedule has a say: permits, keys, timeouts, hedges and
 * retries. Only the job's owner calls it, except for {@link #releaseSharedPermits}.
 */
final class AttemptDispatcher {
    /** What the dispatcher needs of its job beyond {@link JobControl}. */
    interface Host extends JobControl {
        CompletionStage<?> callOperation(@Nullable Object input, AttemptScope.@Nullable Source scopeSource);

        /** With {@code deferCompletion}, a stage that is complete already is handled as an event. */
        void awaitStage(Attempt attempt, CompletionStage<?> stage, boolean deferCompletion);

        void onTimerExpired();

        boolean isAwaited();
    }

    /** How many operations a job starts on a thread that a stage lent it, before it looks for others who may need it. */
    private static final int MAX_INLINE_STARTS = 64;
    /** How long a permit waits for the job's executor before others may have it. */
    private static final long MAX_PERMIT_HOLD_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final JobOptions options;
    private final Host host;
    private final AttemptTracker<?> attempts;
    private final Schedule schedule;
    private final @Nullable AttemptScope parentScope;
    private final @Nullable KeyedInputQueue keys;
    private final DeadlineQueue deadlines;
    private final RetryQueue retries;
    /** Null in a job that does not retry. */
    private final @Nullable OutageDetector outages;

    private final AttemptSelector selector;
    private final PermitAcquirer acquirer;
    private final PermitReleaser releaser;
    /** Null if the operation needs no scope. */
    private final @Nullable Function<Admission, AttemptScope> createScope;

    private boolean timerExpired;
    private int inlineStartCount;
    private long permitHoldEndNanos = Clock.NEVER;

    @SuppressWarnings("NullAway") // The callbacks are not called during construction.
    AttemptDispatcher(
            JobOptions options,
            Host host,
            AttemptTracker<?> attempts,
            Schedule schedule,
            @Nullable AttemptScope parentScope) {
        this.options = options;
        this.host = host;
        this.attempts = attempts;
        this.schedule = schedule;
        this.parentScope = parentScope;
        deadlines = new DeadlineQueue(options, host::onTimerExpired);
        retries = new RetryQueue(options.retryPolicy, options.getClock(), deadlines);
        outages = options.retryPolicy.getAttempts() > 1 ? retries.getOutageDetector() : null;
        keys = options.keying == null ? null : createKeyedQueue(options.keying);
        selector = new AttemptSelector(options, attempts, schedule, keys, deadlines, retries);
        acquirer =
                new PermitAcquirer(options, host, attempts, keys, parentScope, host::isAwaited, this::onPermitRejected);
        releaser = new PermitReleaser(options, attempts, acquirer, keys);
        boolean needsScope =
                options.hasSharedLimit() || options.timeoutNanos > 0 || options.bindings != null || parentScope != null;
        createScope = needsScope ? this::createScope : null;
    }

    private KeyedInputQueue createKeyedQueue(JobOptions.Keying keying) {
        KeyOutageTracker keyOutages =
                outages == null ? null : new KeyOutageTracker(options.retryPolicy, options.getClock(), deadlines);
        return new KeyedInputQueue(host, attempts, schedule, keying, keyOutages);
    }

    // Starting.

    /** Starts what may start, and returns whether the job must go on in a task of its executor or a library thread. */
    boolean dispatch(boolean onHomeThread) {
        processExpiredDeadlines();
        acquirer.processAnswers();
        boolean mustReschedule = false;
        while (host.isRunning() && (acquirer.hasReadyAttempts() || mayAdmit())) {
            if (!onHomeThread && mustLeaveThread()) {
                mustReschedule = hasWork();
                break;
            }
            Attempt attempt;
            if (acquirer.hasReadyAttempts()) {
                attempt = acquirer.pollReady();
            } else {
                Attempt selected = selectNext();
                if (selected == null) {
                    break;
                }
                attempt = admit(selected) ? selected : null;
            }
            if (attempt != null) {
                start(attempt);
            }
        }
        suspend(mustReschedule);
        return mustReschedule;
    }

    private boolean mayAdmit() {
        return !(acquirer.isSaturated() && retries.isIdle()) && acquirer.hasFreeSlot() && !host.hasPendingEvents();
    }

    private @Nullable Attempt selectNext() {
        Attempt declined = acquirer.pollDeclined();
        return declined == null ? selector.select(acquirer.mayRequest()) : declined;
    }

    /** Returns whether the attempt may start now. If not, it waits for a permit or has been dropped. */
    private boolean admit(Attempt attempt) {
        if (!attempt.open) {
            // A hedge whose input has its outcome by now.
            acquirer.releaseUnused(attempt);
            attempts.recycle(attempt);
            return false;
        }
        if (acquirer.getLimiter() == null && attempt.getAdmission().getKeyLimiter() == null) {
            return true;
        }
        boolean needsCheck = keys != null || options.weigher != null;
        return (!needsCheck || checkAdmissible(attempt)) && host.isRunning() && acquirer.acquire(attempt);
    }

    /** Finds the weight, once. Returns false if that, or its key's failure, has failed the input. */
    private boolean checkAdmissible(Attempt attempt) {
        Admission admission = attempt.getAdmission();
        KeyedLimiter.Entry keyLimit = admission.partition == null ? null : admission.partition.limit;
        RuntimeException failure = keyLimit == null ? null : keyLimit.getFailure();
        if (failure == null && options.weigher != null) {
            try {
                if (attempt.fresh && !admission.weighed) {
                    admission.weighed = true;
                    admission.weight = options.weigher.applyAsLong(attempt.input);
                }
                if (options.limiter != null) {
                    options.limiter.checkWeight(admission.weight);
                }
                if (keyLimit != null) {
                    keyLimit.getLimiter().checkWeight(admission.weight);
                }
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            acquirer.releaseUnused(attempt);
            failWaiting(attempt, failure);
        }
        return failure == null;
    }

    private void start(Attempt attempt) {
        // The job may have ended while it got the permit, which may be that of the call that failed it.
        if (!host.isRunning()) {
            acquirer.releaseUnused(attempt);
            return;
        }
        Admission admission = attempt.getAdmission();
        if (attempt.fresh) {
            attempt.fresh = false;
            attempts.startedCount++;
        }
        if (admission.partition != null) {
            admission.partition.inFlightCount++;
            if (admission.partition.outages != null) {
                admission.keySequence = admission.partition.outages.onStart(admission.partition.inFlightCount);
            }
        }
        if (outages != null) {
            admission.sequence = outages.onStart(attempts.inFlightCount + 1);
        }
        if (deadlines.watchesAttempts()) {
            deadlines.onStart(attempt, admission.hedgeSibling == null);
        }
        CompletionStage<?> stage =
                host.callOperation(attempt.input, createScope == null ? null : admission.getScopeSource(createScope));
        acquirer.markStarted(admission);
        boolean needsWrapper = deadlines.watchesAttempts() && !Stages.isCancellable(stage);
        host.awaitStage(attempt, needsWrapper ? DetachableStage.wrap(stage) : stage, acquirer.hasReadyAttempts());
    }

    private AttemptScope createScope(Admission admission) {
        Limiter keyLimiter =
                options.keying == null || options.keying.limiter() == null ? null : admission.getKeyLimiter();
        return new AttemptScope(parentScope, options.limiter, keyLimiter, options.bindings, options.getClock());
    }

    private boolean mustLeaveThread() {
        return options.executor != null
                || (options.limiter != null && ++inlineStartCount > MAX_INLINE_STARTS && hasOtherUsers());
    }

    private boolean hasOtherUsers() {
        inlineStartCount = 0;
        return acquirer.hasOtherUsers();
    }

    private boolean hasWork() {
        return attempts.openCount > attempts.awaitedCount
                || hasQueuedInputs()
                || deadlines.hasOverdueAttempts()
                || !schedule.isExhausted();
    }

    /** The owner starts nothing more for now. */
    private void suspend(boolean rescheduling) {
        if (!host.isRunning()) {
            acquirer.close();
            return;
        }
        if (!host.hasPendingEvents()) {
            inlineStartCount = 0;
            acquirer.cancelSpareTicket();
        }
        if (acquirer.hasReadyAttempts()) {
            holdPermitsForReschedule();
        } else {
            permitHoldEndNanos = Clock.NEVER;
        }
        if (keys != null && !rescheduling) {
            keys.readAhead();
        }
    }

    private void holdPermitsForReschedule() {
        long nowNanos = options.getClock().getNanos();
        permitHoldEndNanos = Math.min(permitHoldEndNanos, nowNanos + MAX_PERMIT_HOLD_NANOS);
        if (nowNanos < permitHoldEndNanos) {
            deadlines.wakeAt(permitHoldEndNanos);
        } else {
            permitHoldEndNanos = Clock.NEVER;
            acquirer.declineReadyAttempts();
        }
    }

    boolean hasQueuedInputs() {
        return keys != null && !keys.isEmpty();
    }

    boolean hasRemoteAnswers() {
        return acquirer.hasRemoteAnswers();
    }

    void setBusy(boolean busy) {
        acquirer.setBusy(busy);
    }

    // Deadlines.

    void markTimerExpired() {
        timerExpired = true;
    }

    private void processExpiredDeadlines() {
        if (timerExpired) {
            timerExpired = false;
            deadlines.processExpired(this::cancelExpired, retries::addDue);
        }
    }

    private void cancelExpired(Attempt attempt) {
        if (host.hasPendingEvents() && attempt.completionQueued) {
            // The stage has completed and its event is still queued, so the timeout does not apply.
            return;
        }
        CompletionStage<?> stage = Objects.requireNonNull(attempt.stage);
        Throwable cause = options.timeoutNanos == 0
                ? new CancellationException()
                : new TimeoutException("the call did not finish within " + Duration.ofNanos(options.timeoutNanos));
        cancel(attempt, cause);
        if (stage instanceof DetachableStage detachable) {
            detachable.detach();
        }
        if (attempt.open) {
            recordFailure(attempt, cause);
        }
    }

    private static void cancel(Attempt attempt, Throwable cause) {
        attempt.getAdmission().cancelCause = cause;
        Stages.cancel(Objects.requireNonNull(attempt.stage));
    }

    // Completion.

    /** Any thread may call it, once the attempt's work has terminated. */
    void releaseSharedPermits(Attempt attempt, @Nullable Throwable error, boolean mayReuse) {
        releaser.releaseSharedPermits(attempt.getAdmission(), error, mayReuse && options.executor == null);
    }

    /** The attempt's stage has completed, or its work has terminated, whether or not its outcome still counts. */
    void onCompleted(Attempt attempt, @Nullable Throwable error, boolean terminated) {
        Admission admission = attempt.getAdmission();
        if (deadlines.watchesAttempts()) {
            deadlines.remove(attempt);
        }
        if (terminated) {
            releaser.releaseOwnPermits(admission, error);
        } else if (admission.cancelCause == null) {
            admission.cancelCause = error == null ? new CancellationException() : Stages.unwrap(error);
        }
    }

    void recordSuccess(Attempt attempt, @Nullable Object value) {
        Admission admission = attempt.getAdmission();
        attempts.closeAttempt(attempt);
        Attempt loser = unlinkHedgeSibling(admission);
        if (loser != null) {
            supersede(loser);
        }
        if (outages != null) {
            outages.onSuccess(admission.sequence);
            OutageDetector keyOutages = admission.getKeyOutageDetector();
            if (keyOutages != null) {
                keyOutages.onSuccess(admission.keySequence);
            }
        }
        notifyKey(admission);
        attempts.recordSuccess(attempt.index, attempt.input, value);
    }

    private void supersede(Attempt loser) {
        attempts.closeAttempt(loser);
        if (!loser.awaitingTermination) {
            deadlines.onHedgeLost(loser);
        }
        if (options.cancelsLosers) {
            cancel(loser, new CancellationException());
        }
    }

    /** Gives an open attempt's input its failure, unless it has or gets another attempt. */
    void recordFailure(Attempt attempt, Throwable cause) {
        Admission admission = attempt.getAdmission();
        ThrottleDecision throttle = admission.throttleDecision;
        Throwable terminalError = throttle == null ? null : throttle.terminalError();
        boolean continues = unlinkHedgeSibling(admission) != null
                || (throttle == null ? tryRetry(attempt, cause) : tryRetryThrottled(attempt, throttle));
        attempts.closeAttempt(attempt);
        if (!continues) {
            notifyKey(admission);
            attempts.recordFailure(attempt.index, attempt.input, terminalError == null ? cause : terminalError);
        }
        if (throttle != null && terminalError != null && throttle.limitFailed() && !hasKeyFailed(admission)) {
            failJobLimit(terminalError);
        }
    }

    void onSlotReleased(Attempt attempt) {
        Admission admission = attempt.getAdmission();
        if (keys != null && admission.partition != null) {
            admission.partition.inFlightCount--;
            keys.releaseSlot(admission.partition);
        }
        admission.clearAttemptState();
    }

    /** Returns the other attempt at the input if it is in flight. One that has not started is dropped. */
    private @Nullable Attempt unlinkHedgeSibling(Admission admission) {
        Attempt sibling = admission.hedgeSibling;
        if (sibling == null) {
            return null;
        }
        admission.hedgeSibling = null;
        sibling.getAdmission().hedgeSibling = null;
        if (sibling.stage != null) {
            return sibling;
        }
        attempts.closeAttempt(sibling);
        selector.refundHedge();
        return null;
    }

    private boolean tryRetry(Attempt failed, Throwable cause) {
        if (options.retryPolicy.getAttempts() == 1 || !isRetryable(cause) || !retries.onFailure(failed)) {
            return false;
        }
        InputState history = getHistory(failed).withFailure();
        retries.addAfterFailure(openRetry(failed, history), history.failureCount());
        return true;
    }

    private boolean tryRetryThrottled(Attempt throttled, ThrottleDecision decision) {
        if (decision.terminalError() != null) {
            return false;
        }
        InputState history = getHistory(throttled).withThrottle(decision, releaser.getRecoveryCount());
        retries.addAfterThrottle(openRetry(throttled, history), decision.retryDelayNanos());
        return true;
    }

    private boolean isRetryable(Throwable cause) {
        try {
            return !(cause instanceof ThrottledException) && options.retryPolicy.isRetryable(cause);
        } catch (Throwable e) {
            host.fail(e);
            return false;
        }
    }

    private Attempt openRetry(Attempt earlier, InputState history) {
        Attempt retry = attempts.openAttempt(earlier.index, earlier.input);
        retry.getAdmission().inherit(earlier.getAdmission());
        retry.getAdmission().history = history;
        return retry;
    }

    private static InputState getHistory(Attempt attempt) {
        InputState history = attempt.getAdmission().history;
        return history == null ? InputState.INITIAL : history;
    }

    private static boolean hasKeyFailed(Admission admission) {
        KeyPartition partition = admission.partition;
        return partition != null && partition.limit != null && partition.limit.getFailure() != null;
    }

    private void onPermitRejected(Attempt attempt, Throwable cause, boolean forKey) {
        if (cause instanceof IllegalArgumentException || (forKey && cause instanceof ThrottledException)) {
            failWaiting(attempt, cause);
        } else {
            failJobLimit(cause);
        }
    }

    /** The job's limit can grant nothing more. Inputs that wait after throttling fail with its error, and the job ends. */
    private void failJobLimit(Throwable cause) {
        host.drain(cause);
        if (cause instanceof ThrottledException) {
            attempts.forEachAttempt(attempt -> {
                if (attempt.stage == null && attempt.getAdmission().wasThrottled()) {
                    failWaiting(attempt, cause);
                }
            });
        }
    }

    /** Fails the input of an attempt that is not in flight. */
    private void failWaiting(Attempt attempt, Throwable cause) {
        if (!attempt.open) {
            return;
        }
        Admission admission = attempt.getAdmission();
        attempts.closeAttempt(attempt);
        attempt.fresh = false;
        if (unlinkHedgeSibling(admission) == null) {
            notifyKey(admission);
            attempts.recordFailure(attempt.index, attempt.input, cause);
        }
        // In a job that is ending, a queue may still refer to it.
        if (host.isRunning()) {
            attempts.recycle(attempt);
        }
    }

    private void notifyKey(Admission admission) {
        if (keys != null && admission.partition != null) {
            keys.onOutcome(admission.partition);
        }
    }

    // The end.

    void close() {
        acquirer.close();
    }

    void drainPendingInputsTo(Map<Long, @Nullable Object> inputs) {
        if (keys != null) {
            keys.drainPendingInputsTo(inputs);
        }
    }

    /** After the job's end, only the deadlines of work that goes on are left. */
    void processDeadlinesAfterClose() {
        deadlines.cancelUnlessWorkRemains();
        processExpiredDeadlines();
    }
}
