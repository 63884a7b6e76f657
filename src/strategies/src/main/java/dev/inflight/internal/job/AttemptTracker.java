package dev.inflight.internal.job;

import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.sink.ResultSink;
import dev.inflight.internal.source.IncompleteInputs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * A job's attempts and counts, and the way from an outcome to the sink and the schedule. Only the job's owner calls it;
 * its next atomic step publishes the counts to other threads.
 *
 * <p>An input's outcome and its attempt's slot are two things. The outcome is recorded when the stage completes, times
 * out or loses to a hedge. The slot is released when the work has terminated, which may be later.
 */
@SuppressWarnings("ReferenceEquality") // Errors have identity.
final class AttemptTracker<R extends @Nullable Object> {
    /** Ends the job without waking it. */
    interface FailureHandler {
        boolean markFailing(Throwable cause, boolean requested);
    }

    private static final int INITIAL_CAPACITY = 4;

    private final Attempt.Listener listener;
    private final FailureHandler failureHandler;
    private final Schedule schedule;
    private final ResultSink<R, ?> sink;

    /** The attempts that have not ended, each at its tracker index. */
    private @Nullable Attempt[] live = {};
    /** From offset {@code liveCount} on, the indices of {@code live} that are free. */
    private int[] freeIndices = {};

    private int liveCount;
    /** An attempt that has ended and keeps its tracker index. Reusing it makes a plain pool a quarter cheaper. */
    private @Nullable Attempt spare;

    private long startedCount;
    private long succeededCount;
    private long failedCount;
    /** Attempts that hold a slot. */
    private int inFlightCount;
    /** Open attempts in flight. */
    private int awaitedCount;
    /** Open attempts that have not started. */
    private int waitingCount;
    /** Those of them that repeat a failed or throttled attempt. */
    private int retryingCount;

    private final NavigableMap<Long, @Nullable Object> cutOffInputs = new TreeMap<>();
    private @Nullable Throwable readFailure;

    AttemptTracker(Attempt.Listener listener, FailureHandler failureHandler, Schedule schedule, ResultSink<R, ?> sink) {
        this.listener = listener;
        this.failureHandler = failureHandler;
        this.schedule = schedule;
        this.sink = sink;
    }

    long getStartedCount() {
        return startedCount;
    }

    long getSucceededCount() {
        return succeededCount;
    }

    long getFailedCount() {
        return failedCount;
    }

    int getInFlightCount() {
        return inFlightCount;
    }

    int getAwaitedCount() {
        return awaitedCount;
    }

    int getWaitingCount() {
        return waitingCount;
    }

    int getRetryingCount() {
        return retryingCount;
    }

    /** Returns the attempts that have not ended. */
    List<Attempt> getLiveAttempts() {
        List<Attempt> attempts = new ArrayList<>(liveCount);
        for (Attempt attempt : live) {
            if (attempt != null && attempt != spare) {
                attempts.add(attempt);
            }
        }
        return attempts;
    }

    Attempt openFirstAttempt(long index, @Nullable Object input, @Nullable KeyPartition partition) {
        Attempt reused = spare;
        if (reused != null) {
            spare = null;
            waitingCount++;
            return reused.reuse(index, input);
        }
        return add(new Attempt(listener, takeFreeIndex(), index, input, partition));
    }

    Attempt openFurtherAttempt(Attempt earlier, InputHistory history) {
        retryingCount += history.callCount() > 0 ? 1 : 0;
        return add(new Attempt(earlier, takeFreeIndex(), history));
    }

    /** Comes before the first call of the operation for an input. */
    void countStart() {
        startedCount++;
    }

    void occupySlot(Attempt attempt, CompletionStage<?> stage) {
        endWait(attempt);
        attempt.markInFlight(stage);
        inFlightCount++;
        awaitedCount++;
    }

    /** Notes that an open attempt no longer stands for its input. */
    void closeAttempt(Attempt attempt) {
        if (attempt.getStage() == null) {
            endWait(attempt);
            remove(attempt);
        } else {
            awaitedCount--;
        }
        attempt.markClosed();
    }

    /** Closes an open attempt of a job that has ended. Its input has started, and gets no outcome. */
    void cutOff(Attempt attempt) {
        cutOffInputs.put(attempt.getIndex(), attempt.getInput());
        closeAttempt(attempt);
    }

    /** Notes that a hedge has succeeded after the close had cut off the other attempt at its input. */
    void undoCutOff(Attempt attempt) {
        cutOffInputs.remove(attempt.getIndex());
    }

    void releaseSlot(Attempt attempt) {
        inFlightCount--;
        remove(attempt);
    }

    /** Concludes an attempt of a job without a dispatcher that has succeeded, and whose work has terminated. */
    void concludeSuccess(Attempt attempt) {
        awaitedCount--;
        inFlightCount--;
        if (spare != null) {
            remove(spare);
        }
        spare = attempt;
        recordSuccess(attempt.getIndex(), attempt.getInput(), attempt.getValue());
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The operation's stages give an R.
    void recordSuccess(long index, @Nullable Object input, @Nullable Object value) {
        succeededCount++;
        sink.onSuccess(index, input, (R) value);
        notifySchedule(index);
    }

    void recordFailure(long index, @Nullable Object input, Throwable cause) {
        failedCount++;
        if (sink.onFailure(index, input, cause) == ResultSink.FailureAction.STOP
                && !schedule.deferFailure(index, cause)) {
            failureHandler.markFailing(cause, true);
        }
        notifySchedule(index);
    }

    /** Ends the job because the next input could not be read. */
    void recordReadFailure(Throwable cause) {
        readFailure = cause;
        if (!schedule.deferFailure(schedule.getSource().getReadCount(), cause)) {
            failureHandler.markFailing(cause, false);
        }
    }

    /** Closes the open attempts, so that no later completion changes the ledger, and returns what has no outcome. */
    IncompleteInputs collectIncompleteInputs(
            NavigableMap<Long, @Nullable Object> unstarted, @Nullable Throwable sourceFailure) {
        for (Attempt attempt : getLiveAttempts()) {
            if (attempt.getState() == Attempt.State.UNSTARTED) {
                unstarted.put(attempt.getIndex(), attempt.getInput());
                closeAttempt(attempt);
            } else if (attempt.isOpen()) {
                cutOff(attempt);
            }
        }
        schedule.drainPendingInputsTo(unstarted);
        return new IncompleteInputs(cutOffInputs, unstarted, schedule.getSource(), sourceFailure);
    }

    private int takeFreeIndex() {
        if (liveCount == live.length) {
            live = Arrays.copyOf(live, Math.max(INITIAL_CAPACITY, 2 * liveCount));
            freeIndices = new int[live.length];
            Arrays.setAll(freeIndices, index -> index);
        }
        return freeIndices[liveCount++];
    }

    private Attempt add(Attempt attempt) {
        live[attempt.getTrackerIndex()] = attempt;
        waitingCount++;
        return attempt;
    }

    private void endWait(Attempt attempt) {
        waitingCount--;
        retryingCount -= attempt.getHistory().callCount() > 0 ? 1 : 0;
    }

    private void remove(Attempt attempt) {
        live[attempt.getTrackerIndex()] = null;
        freeIndices[--liveCount] = attempt.getTrackerIndex();
    }

    private void notifySchedule(long index) {
        Throwable deferred = schedule.onOutcome(index);
        if (deferred != null) {
            failureHandler.markFailing(deferred, deferred != readFailure);
        }
    }
}
