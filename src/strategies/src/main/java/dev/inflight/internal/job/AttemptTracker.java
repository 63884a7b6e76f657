package dev.inflight.internal.job;

import dev.inflight.Job;
import dev.inflight.internal.limit.InputHistory;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.sink.ResultSink;
import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    /** The inputs that have started and get no outcome, by their index in the user's inputs. */
    final Map<Long, @Nullable Object> cutOffInputs = new TreeMap<>();

    private final Attempt.Listener job;
    private final Schedule schedule;
    private final ResultSink<R> sink;
    /** The attempts that have not ended, each at its tracker index. */
    private final List<Attempt> live = new ArrayList<>();
    /** An attempt that has ended and is still in {@code live}. Reusing it makes a plain pool a quarter cheaper. */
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

    private @Nullable Throwable readFailure;

    AttemptTracker(Attempt.Listener job, Schedule schedule, ResultSink<R> sink) {
        this.job = job;
        this.schedule = schedule;
        this.sink = sink;
    }

    long getStartedCount() {
        return startedCount;
    }

    /** Any thread may call it. */
    Job.Progress getProgress(Optional<Job.Hold> hold) {
        long skipped = schedule.source.getSkippedCount();
        long succeeded = succeededCount + skipped;
        long failed = failedCount;
        int retrying = retryingCount;
        // Starts are read last, so they are never fewer than the ends; and a loop that polls cannot cache any.
        VarHandle.acquireFence();
        return new Job.Progress(startedCount + skipped, succeeded, failed, skipped, retrying, hold);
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
        List<Attempt> attempts = new ArrayList<>(live);
        attempts.remove(spare);
        return attempts;
    }

    Attempt openFirstAttempt(long index, @Nullable Object input, @Nullable KeyPartition partition) {
        Attempt reused = spare;
        if (reused != null) {
            spare = null;
            waitingCount++;
            return reused.reuse(index, input);
        }
        return add(new Attempt(job, index, input, partition, InputHistory.EMPTY));
    }

    Attempt openFurtherAttempt(Attempt earlier, InputHistory history) {
        retryingCount += history.callCount() > 0 ? 1 : 0;
        return add(earlier.repeat(history));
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
        cutOffInputs.put(schedule.source.getOriginalIndex(attempt.getIndex()), attempt.getInput());
        closeAttempt(attempt);
    }

    void releaseSlot(Attempt attempt) {
        inFlightCount--;
        remove(attempt);
    }

    /** Concludes an attempt of a job without a dispatcher that has succeeded, and whose work has terminated. */
    void concludeSuccess(Attempt attempt, @Nullable Object value) {
        awaitedCount--;
        inFlightCount--;
        if (spare != null) {
            remove(spare);
        }
        spare = attempt;
        recordSuccess(attempt.getIndex(), attempt.getInput(), value);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The operation's stages give an R.
    void recordSuccess(long index, @Nullable Object input, @Nullable Object value) {
        succeededCount++;
        sink.onSuccess(index, input, (R) value);
        notifySchedule(index);
    }

    void recordFailure(long index, @Nullable Object input, Throwable cause) {
        failedCount++;
        sink.onFailure(index, input, cause);
        if (failedCount > sink.maxFailures && !schedule.deferFailure(index, cause)) {
            job.markFailing(cause, true);
        }
        notifySchedule(index);
    }

    /** Ends the job because the next input could not be read. */
    void recordReadFailure(Throwable cause) {
        readFailure = cause;
        if (!schedule.deferFailure(schedule.source.getReadCount(), cause)) {
            job.markFailing(cause, false);
        }
    }

    /** Closes the open attempts, so that no later completion changes the ledger. Returns the inputs that never started. */
    Map<Long, @Nullable Object> closeOpenAttempts(List<IndexedInput> queuedInputs) {
        Map<Long, @Nullable Object> unstarted = new TreeMap<>();
        InputSource source = schedule.source;
        queuedInputs.forEach(queued -> unstarted.put(source.getOriginalIndex(queued.index()), queued.input()));
        for (Attempt attempt : getLiveAttempts()) {
            if (attempt.getState() == Attempt.State.UNSTARTED) {
                unstarted.put(source.getOriginalIndex(attempt.getIndex()), attempt.getInput());
                closeAttempt(attempt);
            } else if (attempt.isOpen()) {
                cutOff(attempt);
            }
        }
        return unstarted;
    }

    /** Gives the input of a closed attempt its outcome: {@code failure}, or if that is null the attempt's value. */
    void recordOutcome(Attempt attempt, @Nullable Throwable failure) {
        if (attempt.partition != null) {
            attempt.partition.onOutcome();
        }
        if (!cutOffInputs.isEmpty()) {
            // A hedge has succeeded after the close had cut off the other attempt at its input.
            cutOffInputs.remove(schedule.source.getOriginalIndex(attempt.getIndex()));
        }
        if (failure == null) {
            recordSuccess(attempt.getIndex(), attempt.getInput(), attempt.getValue());
        } else {
            recordFailure(attempt.getIndex(), attempt.getInput(), failure);
        }
    }

    private Attempt add(Attempt attempt) {
        attempt.setTrackerIndex(live.size());
        live.add(attempt);
        waitingCount++;
        return attempt;
    }

    private void endWait(Attempt attempt) {
        waitingCount--;
        retryingCount -= attempt.history.callCount() > 0 ? 1 : 0;
    }

    private void remove(Attempt attempt) {
        Attempt last = live.removeLast();
        if (last != attempt) {
            last.setTrackerIndex(attempt.getTrackerIndex());
            live.set(attempt.getTrackerIndex(), last);
        }
    }

    private void notifySchedule(long index) {
        Throwable deferred = schedule.onOutcome(index);
        if (deferred != null) {
            job.markFailing(deferred, deferred != readFailure);
        }
    }
}
