package dev.inflight.internal.job;

import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.OpenResult;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.limit.Hold;
import dev.inflight.internal.limit.LimitPermit;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.ThrottleDecision;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.internal.source.IndexedInput;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects, starts and concludes a job's attempts where more than the schedule has a say: permits, keys, timeouts, hedges
 * and retries. A throttled input goes first, then a retry, then a hedge, then a fresh input. Only the job's owner calls
 * it, unless a method says otherwise.
 */
final class AttemptDispatcher {
    /** After so many starts on the thread that completed a stage, other users of the shared limit may need that thread. */
    private static final int MAX_STARTS_ON_COMPLETING_THREAD = 64;
    /** Bounds the memory of an outage. Beyond it, fresh inputs no longer probe. */
    private static final int MAX_RETRYING_COUNT = 100_000;
    /** How long unread results must have kept a job from starting anything before it fails. */
    private static final long UNREAD_GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    final JobPermits permits;
    final DeadlineQueue deadlines;

    private final JobExecution<?, ?> job;
    private final JobOptions options;
    private final AttemptTracker<?> attempts;
    private final @Nullable KeyedInputQueue keys;
    private final RetryQueue retries;
    /** Attempts without a key that could not use their permit. */
    private final Queue<Attempt> requeued = new PriorityQueue<>(1, Attempt.INPUT_ORDER);

    private long startCount;
    private long hedgeCount;
    private boolean watchesUnreadResults;

    @SuppressWarnings("NullAway") // The callbacks are not called during construction.
    AttemptDispatcher(JobExecution<?, ?> job) {
        this.job = job;
        options = job.options;
        attempts = job.attempts;
        permits = new JobPermits(job, this);
        keys = options.keying == null ? null : new KeyedInputQueue(job, options.keying, permits);
        deadlines = new DeadlineQueue(options, job, this::cancelExpired);
        retries = new RetryQueue(options, job, attempts, deadlines);
    }

    /** Returns why starts are held, or null. Any thread may ask. */
    @Nullable
    Hold findHold() {
        Hold hold = permits.findHold();
        return hold == null && attempts.getAwaitedCount() == 0 ? retries.findHold() : hold;
    }

    boolean hasQueuedInputs() {
        return keys != null && !keys.isEmpty();
    }

    // Starting.

    /** Starts what may start. Returns true if it has stopped early, because the job must leave this thread to others. */
    boolean dispatch(boolean onDedicatedThread) {
        long lastCheckedCount = startCount;
        while (job.isRunning() && !job.hasPendingEvents()) {
            if (!onDedicatedThread && startCount - lastCheckedCount >= MAX_STARTS_ON_COMPLETING_THREAD) {
                lastCheckedCount = startCount;
                if (permits.hasOtherUsers()) {
                    return true;
                }
            }
            if (!permits.processAnswer() && !(permits.hasFreeSlot() && admitNext())) {
                break;
            }
        }
        if (!job.isRunning()) {
            permits.cancelAll();
        } else if (keys != null) {
            keys.readAhead();
        }
        boolean idle = attempts.getAwaitedCount() == 0 && !permits.isWaiting() && !job.hasPendingEvents();
        retries.logIdleWait(idle && permits.findHold() == null);
        return false;
    }

    /** Selects an attempt, and starts or queues it. Returns false if there is none. */
    private boolean admitNext() {
        boolean wasRequeued = !requeued.isEmpty();
        Attempt attempt = wasRequeued ? requeued.remove() : selectNext();
        if (attempt == null) {
            return false;
        }
        Throwable error = attempt.isOpen() ? findAdmissionError(attempt) : null;
        if (error != null) {
            releaseKeySlot(attempt);
            failWaiting(attempt, error);
        } else if (!attempt.isOpen() || !job.isRunning() || retries.tryHold(attempt, permits.getJobLimiter())) {
            // An attempt that is not open is a hedge whose input has its outcome by now.
            releaseKeySlot(attempt);
        } else {
            permits.acquire(attempt, wasRequeued);
        }
        return true;
    }

    /** With keys, the attempt that it returns holds a slot of its key. */
    private @Nullable Attempt selectNext() {
        // A throttled input queues beside the job's other waiter, so that it can be first after a pause.
        for (Attempt throttled = retries.pollThrottled(); throttled != null; throttled = retries.pollThrottled()) {
            if (keys == null || Objects.requireNonNull(throttled.partition).tryTakeSlot(false)) {
                return throttled;
            }
            keys.requeue(throttled);
        }
        if (!permits.mayRequest()) {
            return null;
        }
        Attempt attempt = selectRetry(false);
        attempt = attempt == null && options.hedging != null ? selectHedge(options.hedging) : attempt;
        attempt = attempt == null && attempts.getRetryingCount() < MAX_RETRYING_COUNT ? selectFresh() : attempt;
        return attempt == null ? selectRetry(true) : attempt;
    }

    /** A retry with a key goes to the front of its partition, where it may have to wait. */
    private @Nullable Attempt selectRetry(boolean noFreshInput) {
        for (Attempt retry = retries.pollRetry(noFreshInput); retry != null; retry = retries.pollRetry(noFreshInput)) {
            if (keys == null) {
                return retry;
            }
            keys.requeue(retry);
            Attempt next = keys.poll();
            if (next != null) {
                return next;
            }
        }
        return null;
    }

    /** However short the job, one attempt may be hedged, unless the share is 0. */
    private @Nullable Attempt selectHedge(JobOptions.Hedging hedging) {
        if (hedging.extraCalls() == 0
                || hedgeCount + 1 > Math.max(1, hedging.extraCalls() * attempts.getStartedCount())) {
            return null;
        }
        Attempt first = deadlines
                .pollOverdue(overdue -> overdue.partition == null || overdue.partition.tryTakeSlot(true))
                .orElse(null);
        if (first == null) {
            return null;
        }
        hedgeCount++;
        Attempt hedge = attempts.openFurtherAttempt(first, first.history);
        first.linkHedge(hedge);
        return hedge;
    }

    private @Nullable Attempt selectFresh() {
        if (keys != null) {
            return keys.poll();
        }
        IndexedInput next = job.schedule.hasNext() ? job.schedule.next() : null;
        return next == null ? null : attempts.openFirstAttempt(next.index(), next.input(), null);
    }

    /** Returns why the input fails without a call: its key has been given up on, or its weight is invalid. */
    private @Nullable Throwable findAdmissionError(Attempt attempt) {
        Limiter keyLimiter = attempt.getKeyLimiter();
        Throwable keyFailure = keyLimiter == null ? null : keyLimiter.findFailure();
        if (keyFailure != null || options.weigher == null) {
            return keyFailure;
        }
        try {
            long weight = attempt.weigh(options.weigher);
            RuntimeException error = options.limiter == null ? null : options.limiter.findWeightError(weight);
            return error == null && keyLimiter != null ? keyLimiter.findWeightError(weight) : error;
        } catch (RuntimeException e) {
            return e;
        }
    }

    /** Starts an attempt that has all its permits. */
    void start(Attempt attempt, @Nullable LimitPermit keyPermit, @Nullable LimitPermit permit) {
        // The job may have ended while it got the permit, which may be that of the call that failed it.
        if (!job.isRunning()) {
            Stream.of(permit, keyPermit).filter(Objects::nonNull).forEach(LimitPermit::releaseUnused);
            return;
        }
        Limiter sharedKeyLimiter = options.getSharedKeys() == null ? null : attempt.getKeyLimiter();
        var scope =
                new AttemptScope(job.parentScope, options.limiter, sharedKeyLimiter, job.context, options.getClock());
        attempt.setPermits(new Attempt.Permits(keyPermit, permit, scope));
        startCount++;
        if (attempt.getState() == Attempt.State.UNSTARTED) {
            attempts.countStart();
        }
        if (attempt.partition != null) {
            attempt.partition.onStart();
        }
        deadlines.onStart(attempt);
        CompletionStage<?> stage = job.callOperation(attempt.getInput(), scope);
        attempt.markStarted();
        boolean needsRelay = (options.timeoutNanos > 0 || options.hedging != null) && !Stages.isCancellable(stage);
        job.awaitStage(attempt, needsRelay ? new Relay(stage) : stage);
    }

    /** Takes back an attempt that could not use its permit. */
    void requeue(Attempt attempt) {
        if (keys == null) {
            requeued.add(attempt);
        } else {
            keys.requeue(attempt);
            releaseKeySlot(attempt);
        }
    }

    void onRejected(Attempt attempt, Throwable cause, boolean forKey) {
        releaseKeySlot(attempt);
        if (cause instanceof IllegalArgumentException || (forKey && cause instanceof ThrottledException)) {
            failWaiting(attempt, cause);
        } else {
            failJobLimit(cause);
        }
    }

    // Completion.

    /** The attempt's stage has completed, or its work has terminated, whether or not its outcome still counts. */
    void onCompleted(Attempt attempt) {
        deadlines.onCompleted(attempt);
        if (attempt.getPendingTermination() == null) {
            permits.releaseOwn(attempt);
        } else if (attempt.hasOpenResult()) {
            watchUnreadResults();
        }
    }

    void recordSuccess(Attempt attempt) {
        attempts.closeAttempt(attempt);
        Attempt loser = unlinkHedge(attempt);
        if (loser != null && loser.isOpen()) {
            attempts.closeAttempt(loser);
            deadlines.onHedgeLost(loser);
            if (options.cancelsLosers) {
                loser.cancel(new CancellationException());
            }
        }
        attempts.recordOutcome(attempt, null);
    }

    /** Gives an open attempt's input its failure, unless it has or gets another attempt. */
    void recordFailure(Attempt attempt, Throwable error) {
        ThrottleDecision throttle = attempt.getThrottleDecision();
        Throwable failure = throttle == null ? Stages.unwrap(error) : throttle.inputFailure();
        attempts.closeAttempt(attempt);
        if (unlinkHedge(attempt) == null) {
            if (failure == null) {
                retries.repeatThrottled(attempt, Objects.requireNonNull(throttle), Stages.unwrap(error));
            } else if (throttle != null || !retries.tryRetry(attempt, error)) {
                attempts.recordOutcome(attempt, failure);
            }
        }
        if (throttle != null && throttle.limitFailure() != null) {
            failJobLimit(throttle.limitFailure());
        }
    }

    void releaseKeySlot(Attempt attempt) {
        if (attempt.partition != null) {
            attempt.partition.releaseSlot(attempt.getStage() != null);
        }
    }

    private void cancelExpired(Attempt attempt) {
        // Reading the queue makes a completion that is still in it visible. The timeout then does not apply.
        boolean _ = job.hasPendingEvents();
        if (attempt.getAttemptClass() != null && !attempt.hasOpenResult()) {
            return;
        }
        Throwable cause = options.timeoutNanos == 0
                ? new CancellationException()
                : new TimeoutException("the call did not finish within " + Duration.ofNanos(options.timeoutNanos));
        attempt.cancel(cause);
        if (attempt.getStage() instanceof Relay relay) {
            relay.completeExceptionally(cause);
        }
        if (attempt.isOpen()) {
            recordFailure(attempt, cause);
        }
    }

    /** Returns the other attempt at the input if it is in flight. One that has not started is dropped. */
    private @Nullable Attempt unlinkHedge(Attempt attempt) {
        Attempt sibling = attempt.unlinkHedge();
        if (sibling == null || sibling.getStage() != null) {
            return sibling;
        }
        attempts.closeAttempt(sibling);
        hedgeCount--;
        return null;
    }

    /** The job's limit can grant nothing more. Inputs that wait after throttling fail with its error, and the job ends. */
    private void failJobLimit(Throwable cause) {
        job.drain(cause);
        for (Attempt attempt : attempts.getLiveAttempts()) {
            if (cause instanceof ThrottledException
                    && attempt.getStage() == null
                    && attempt.history.throttles() != null) {
                failWaiting(attempt, cause);
            }
        }
    }

    /** Fails the input of an attempt that has not started. */
    private void failWaiting(Attempt attempt, Throwable cause) {
        if (attempt.isOpen()) {
            attempts.closeAttempt(attempt);
            if (unlinkHedge(attempt) == null) {
                attempts.recordOutcome(attempt, cause);
            }
        }
    }

    /** Fails a job whose slots are all held by results that it cannot deliver before it has started more. */
    private void watchUnreadResults() {
        if (watchesUnreadResults) {
            return;
        }
        watchesUnreadResults = true;
        long countBefore = startCount;
        deadlines.schedule(UNREAD_GRACE_NANOS, () -> {
            watchesUnreadResults = false;
            List<Attempt> started = attempts.getLiveAttempts().stream()
                    .filter(attempt -> attempt.getStage() != null)
                    .toList();
            if (started.isEmpty() || !job.isRunning()) {
                return;
            }
            if (startCount == countBefore
                    && findHold() == null
                    && started.stream().allMatch(this::holdsUnreadResult)) {
                job.fail(new IllegalStateException(
                        "the job can start nothing more: the unread response bodies of its " + started.size()
                                + " undelivered results hold their slots. Read the body inside the operation"));
            } else {
                watchUnreadResults();
            }
        });
    }

    private boolean holdsUnreadResult(Attempt attempt) {
        return attempt.getPendingTermination() instanceof OpenResult result
                && result.isAwaitingReader()
                && job.sink.holdsResult(attempt.getIndex());
    }

    /** Gives up the waits for permits, and the keys, whose queued inputs it adds to the list. */
    void close(List<IndexedInput> queuedInputs) {
        permits.cancelAll();
        if (keys != null) {
            keys.close(queuedInputs);
        }
    }

    /** Stands for a stage that cannot be cancelled, whose timeout could otherwise never free its permit. */
    private static final class Relay extends CompletableFuture<@Nullable Object> {
        private final CompletionStage<?> stage;

        @SuppressWarnings("FutureReturnValueIgnored")
        Relay(CompletionStage<?> stage) {
            this.stage = stage;
            stage.whenComplete((value, error) -> {
                boolean _ = error == null ? complete(value) : completeExceptionally(error);
            });
        }

        /** Passes the cancellation on, and completes only if that completes the stage. */
        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            Stages.cancel(stage);
            return isCancelled();
        }
    }
}
