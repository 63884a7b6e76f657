package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.SerialEventQueue;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.spi.AttemptReport;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One invocation of the operation, from its selection until its work has terminated, and its stage's callback. The job's
 * owner calls it, except for {@link #recordCompletion} and what follows it until the event queue publishes the attempt.
 */
final class Attempt extends SerialEventQueue.Event implements BiConsumer<@Nullable Object, @Nullable Throwable> {
    /** Hears, on any thread, that the stage has completed or that the work that outlived it has terminated. */
    interface Listener {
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

    static final Comparator<Attempt> INPUT_ORDER = (first, second) -> Long.compare(first.index, second.index);

    private final Listener listener;
    private final int trackerIndex;
    private final InputHistory history;
    private final @Nullable KeyPartition partition;
    private long index;
    private @Nullable Object input;
    private State state;
    private long weight;

    /** The other attempt at its input, while both may win. */
    private @Nullable Attempt hedgeSibling;
    /** Null unless it has started in a job that has an {@link AttemptDispatcher}. */
    private @Nullable AttemptPermits permits;

    private @Nullable CompletionStage<?> stage;
    // Null until the stage has completed.
    private @Nullable AttemptClass attemptClass;
    private @Nullable Object value;
    private @Nullable Throwable error;
    private @Nullable CompletableFuture<?> pendingTermination;

    /** Creates the first attempt at an input. */
    Attempt(Listener listener, int trackerIndex, long index, @Nullable Object input, @Nullable KeyPartition partition) {
        this.listener = listener;
        this.trackerIndex = trackerIndex;
        this.index = index;
        this.input = input;
        this.partition = partition;
        history = InputHistory.EMPTY;
        state = State.UNSTARTED;
        weight = AttemptReport.UNKNOWN;
    }

    /** Creates another attempt at the input of {@code earlier}. */
    Attempt(Attempt earlier, int trackerIndex, InputHistory history) {
        listener = earlier.listener;
        this.trackerIndex = trackerIndex;
        index = earlier.index;
        input = earlier.input;
        partition = earlier.partition;
        this.history = history;
        state = State.QUEUED;
        weight = earlier.weight;
    }

    /** Makes an attempt that has succeeded in a job without a dispatcher the first attempt at another input. */
    Attempt reuse(long nextIndex, @Nullable Object nextInput) {
        index = nextIndex;
        input = nextInput;
        state = State.UNSTARTED;
        stage = null;
        attemptClass = null;
        return this;
    }

    int getTrackerIndex() {
        return trackerIndex;
    }

    long getIndex() {
        return index;
    }

    @Nullable
    Object getInput() {
        return input;
    }

    InputHistory getHistory() {
        return history;
    }

    @Nullable
    KeyPartition getPartition() {
        return partition;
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

    @Nullable
    AttemptPermits getPermits() {
        return permits;
    }

    void setPermits(AttemptPermits held) {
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

    void markClosed() {
        state = stage == null ? State.ENDED : State.SUPERSEDED;
    }

    void markTerminating() {
        state = State.TERMINATING;
    }

    /** Classifies the stage's result. A second call notes that the work has terminated. */
    void recordCompletion(@Nullable Object result, @Nullable Throwable failure) {
        if (attemptClass != null) {
            pendingTermination = null;
            return;
        }
        value = result;
        error = failure;
        attemptClass = failure == null ? AttemptClass.SUCCESS : AttemptClass.classify(failure);
        if (stage instanceof CancellableTaskFuture<?> && !attemptClass.isThrottled()) {
            pendingTermination = TaskFutures.getPendingTermination(stage);
        }
    }

    /** Far cheaper than the first identity hash of an object. */
    @Override
    @SuppressWarnings("EqualsHashCode") // Equality is identity.
    public int hashCode() {
        return trackerIndex;
    }

    @Override
    public void accept(@Nullable Object result, @Nullable Throwable failure) {
        listener.onCompleted(this, result, failure);
    }
}
