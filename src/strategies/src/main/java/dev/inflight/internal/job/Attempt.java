package dev.inflight.internal.job;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.concurrent.OpenResult;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.limit.AttemptResult;
import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.limit.LimitPermit;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.ThrottleDecision;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.spi.AttemptReport;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One invocation of the operation, from its selection until its work has terminated, and its stage's callback. The job's
 * owner calls it, except for {@link #recordCompletion} and what follows it until the event queue publishes the attempt.
 */
final class Attempt implements BiConsumer<@Nullable Object, @Nullable Throwable> {
    /** An attempt's job. */
    interface Listener extends JobControl {
        /** Hears, on any thread, that the stage has completed or that the work that outlived it has terminated. */
        void onCompleted(Attempt attempt, @Nullable Object value, @Nullable Throwable error);
    }

    /** An attempt only moves to a later state. Up to {@code IN_FLIGHT} it is <em>open</em>: it may give its input an outcome. */
    enum State {
        /** Its input has been read and never started. */
        UNSTARTED,
        /** A retry or a hedge that has not started. */
        QUEUED,
        IN_FLIGHT,
        /** It has timed out or lost to a hedge, and holds its slot until its stage completes. */
        SUPERSEDED,
        /** Its stage has completed, and it holds its slot until the work terminates. */
        TERMINATING,
        ENDED
    }

    /** The permits of its key and of its job, and the scope that collects the report to their limiters. */
    record Permits(
            @Nullable LimitPermit keyPermit,
            @Nullable LimitPermit jobPermit,
            @Nullable AttemptScope scope) {}

    static final Comparator<Attempt> INPUT_ORDER = (first, second) -> Long.compare(first.index, second.index);
    private static final Permits NO_PERMITS = new Permits(null, null, null);

    final InputHistory history;
    final @Nullable KeyPartition partition;
    private final Listener listener;
    private long index;
    private @Nullable Object input;
    private State state = State.UNSTARTED;
    private long weight = AttemptReport.UNKNOWN;
    private int trackerIndex;
    private Permits permits = NO_PERMITS;
    /** The other attempt at its input, while both may win. */
    private @Nullable Attempt hedgeSibling;

    private DeadlineQueue.@Nullable Task lastDeadline;
    private @Nullable CompletionStage<?> stage;
    /** Set before the owner cancels the stage, whose own result then does not count. */
    private volatile @Nullable Throwable cancelCause;
    // Null until the stage has completed.
    private @Nullable AttemptClass attemptClass;
    private @Nullable Object value;
    private @Nullable Throwable error;
    private @Nullable CompletableFuture<?> pendingTermination;
    private @Nullable ThrottleDecision throttleDecision;

    Attempt(
            Listener listener,
            long index,
            @Nullable Object input,
            @Nullable KeyPartition partition,
            InputHistory history) {
        this.listener = listener;
        this.index = index;
        this.input = input;
        this.partition = partition;
        this.history = history;
    }

    /** Returns another attempt at its input. */
    Attempt repeat(InputHistory laterHistory) {
        Attempt next = new Attempt(listener, index, input, partition, laterHistory);
        next.state = State.QUEUED;
        next.weight = weight;
        return next;
    }

    /** Makes an attempt that has succeeded in a job without a dispatcher the first attempt at another input. */
    Attempt reuse(long nextIndex, @Nullable Object nextInput) {
        index = nextIndex;
        input = nextInput;
        state = State.UNSTARTED;
        stage = null;
        return this;
    }

    int getTrackerIndex() {
        return trackerIndex;
    }

    void setTrackerIndex(int newIndex) {
        trackerIndex = newIndex;
    }

    long getIndex() {
        return index;
    }

    @Nullable
    Object getInput() {
        return input;
    }

    @Nullable
    Limiter getKeyLimiter() {
        return partition == null ? null : partition.getLimiter();
    }

    State getState() {
        return state;
    }

    boolean isOpen() {
        return state.compareTo(State.IN_FLIGHT) <= 0;
    }

    long getWeight() {
        return weight == AttemptReport.UNKNOWN ? 1 : weight;
    }

    /** Returns its weight, for which the user's function is asked once for each input. */
    long weigh(ToLongFunction<@Nullable Object> weigher) {
        weight = weight == AttemptReport.UNKNOWN ? weigher.applyAsLong(input) : weight;
        return weight;
    }

    Permits getPermits() {
        return permits;
    }

    void setPermits(Permits held) {
        permits = held;
    }

    /** Returns its stage, or null if it has not started. */
    @Nullable
    CompletionStage<?> getStage() {
        return stage;
    }

    /** Returns null until the stage has completed. */
    @Nullable
    AttemptClass getAttemptClass() {
        return attemptClass;
    }

    @Nullable
    Object getValue() {
        return value;
    }

    /** Returns the stage's error as it came, possibly wrapped. */
    @Nullable
    Throwable getError() {
        return error;
    }

    /** Returns what completes when the work that has outlived the stage terminates, or null. */
    @Nullable
    CompletableFuture<?> getPendingTermination() {
        return pendingTermination;
    }

    @Nullable
    Throwable getCancelCause() {
        return cancelCause;
    }

    /** Returns what becomes of the input, if the attempt was throttled. */
    @Nullable
    ThrottleDecision getThrottleDecision() {
        return throttleDecision;
    }

    /** For the completion of its stage: returns whether it is open, and no work outlives the stage. */
    boolean endsWithItsStage() {
        return state == State.IN_FLIGHT && TaskFutures.getPendingTermination(stage) == null;
    }

    boolean isThrottled() {
        return attemptClass != null && attemptClass.isThrottled();
    }

    boolean hasOpenResult() {
        return pendingTermination instanceof OpenResult;
    }

    DeadlineQueue.@Nullable Task getLastDeadline() {
        return lastDeadline;
    }

    void setLastDeadline(DeadlineQueue.Task deadline) {
        lastDeadline = deadline;
    }

    boolean isHedged() {
        return hedgeSibling != null;
    }

    void linkHedge(Attempt hedge) {
        hedgeSibling = hedge;
        hedge.hedgeSibling = this;
    }

    /** Returns the other attempt at its input, if any, and separates the two. */
    @Nullable
    Attempt unlinkHedge() {
        Attempt sibling = hedgeSibling;
        if (sibling != null) {
            hedgeSibling = null;
            sibling.hedgeSibling = null;
        }
        return sibling;
    }

    void markInFlight(CompletionStage<?> started) {
        stage = started;
        state = State.IN_FLIGHT;
    }

    /** Tells its limiters that the operation has been called. */
    void markStarted() {
        if (permits.keyPermit() != null) {
            permits.keyPermit().markStarted(history);
        }
        if (permits.jobPermit() != null) {
            permits.jobPermit().markStarted(history);
        }
    }

    void markClosed() {
        state = stage == null ? State.ENDED : State.SUPERSEDED;
    }

    void markTerminating() {
        state = State.TERMINATING;
    }

    void cancel(Throwable cause) {
        cancelCause = cause;
        Stages.cancel(Objects.requireNonNull(stage));
    }

    /** Returns what its limiters are told, once its work has terminated. */
    AttemptResult createResult(RetryPolicy policy, long recoveryCount) {
        if (permits.scope() != null) {
            permits.scope().markReleased();
        }
        Throwable cause = cancelCause == null ? error : cancelCause;
        return new AttemptResult(
                cancelCause == null ? Objects.requireNonNull(attemptClass) : AttemptClass.classify(cancelCause),
                cause == null ? null : Stages.unwrap(cause),
                permits.scope(),
                policy,
                history,
                partition == null ? null : Optional.ofNullable(partition.key),
                recoveryCount);
    }

    void releaseKeyPermit(AttemptResult result, boolean primary) {
        Limiter keyLimiter = getKeyLimiter();
        if (keyLimiter != null) {
            release(keyLimiter, permits.keyPermit(), result, primary);
        }
    }

    /** A failure that the outage of its key explains is no evidence about the other keys. */
    void releaseJobPermit(Limiter limiter, AttemptResult result, boolean primary) {
        Limiter keyLimiter = result.attemptClass().kind() == AttemptClass.Kind.RETRYABLE ? getKeyLimiter() : null;
        boolean ignored = keyLimiter != null && keyLimiter.isInOutage();
        release(limiter, permits.jobPermit(), ignored ? result.withClass(AttemptClass.ABANDONED) : result, primary);
    }

    /** The permit is null if the limiter was created after the attempt had started. */
    private void release(Limiter limiter, @Nullable LimitPermit permit, AttemptResult result, boolean primary) {
        ThrottleDecision decision = (permit == null ? limiter.createInitialPermit() : permit).release(result, primary);
        throttleDecision = decision == null ? throttleDecision : decision;
    }

    /** Classifies the stage's result. A second call notes that the work has terminated. */
    void recordCompletion(@Nullable Object result, @Nullable Throwable failure) {
        if (attemptClass != null) {
            pendingTermination = null;
            return;
        }
        value = result;
        error = failure;
        attemptClass = AttemptClass.classify(failure);
        pendingTermination = attemptClass.isThrottled() ? null : TaskFutures.getPendingTermination(stage);
    }

    @Override
    public void accept(@Nullable Object result, @Nullable Throwable failure) {
        listener.onCompleted(this, result, failure);
    }
}
