package dev.inflight.internal.job;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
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

    private static final int INITIAL_FREE_CAPACITY = 4;
    private static final Attempt[] NO_ATTEMPTS = {};

    private final Attempt.Listener listener;
    private final FailureHandler failureHandler;
    private final Schedule schedule;
    private final ResultSink<R, ?> sink;

    long startedCount;
    long succeededCount;
    long failedCount;
    /** Attempts that hold a slot. */
    int inFlightCount;
    /** Open attempts, in flight or waiting. */
    int openCount;
    /** Open attempts in flight. */
    int awaitedCount;

    private @Nullable Attempt lastAllocated;
    // The attempt that ended last is usually reused at once, which saves a store into the array.
    private @Nullable Attempt lastFreed;
    private Attempt[] free = NO_ATTEMPTS;
    private int freeCount;
    private @Nullable Throwable readFailure;

    AttemptTracker(Attempt.Listener listener, FailureHandler failureHandler, Schedule schedule, ResultSink<R, ?> sink) {
        this.listener = listener;
        this.failureHandler = failureHandler;
        this.schedule = schedule;
        this.sink = sink;
    }

    /** Returns an attempt at an input that has no outcome. */
    Attempt openAttempt(long index, @Nullable Object input) {
        Attempt attempt = lastFreed;
        if (attempt != null) {
            lastFreed = null;
        } else if (freeCount > 0) {
            attempt = free[--freeCount];
        } else {
            attempt = new Attempt(listener, lastAllocated);
            lastAllocated = attempt;
        }
        attempt.index = index;
        attempt.input = input;
        attempt.open = true;
        openCount++;
        return attempt;
    }

    boolean hasCapacity(int usedSlotCount) {
        return schedule.source.hasCapacity(usedSlotCount);
    }

    void occupySlot(Attempt attempt, CompletionStage<?> stage) {
        attempt.stage = stage;
        inFlightCount++;
        awaitedCount++;
    }

    /** Notes that the attempt no longer stands for its input. */
    void closeAttempt(Attempt attempt) {
        attempt.open = false;
        openCount--;
        if (attempt.stage != null) {
            awaitedCount--;
        }
    }

    void releaseSlot(Attempt attempt) {
        attempt.stage = null;
        inFlightCount--;
        recycle(attempt);
    }

    void recycle(Attempt attempt) {
        if (lastFreed != null) {
            if (freeCount == free.length) {
                free = Arrays.copyOf(free, Math.max(INITIAL_FREE_CAPACITY, 2 * freeCount));
            }
            free[freeCount++] = lastFreed;
        }
        lastFreed = attempt;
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
        if (!schedule.deferFailure(schedule.source.getReadCount(), cause)) {
            failureHandler.markFailing(cause, false);
        }
    }

    /** Visits every attempt that has been allocated, whatever its state. */
    void forEachAttempt(Consumer<Attempt> action) {
        for (Attempt attempt = lastAllocated; attempt != null; attempt = attempt.previousAllocated) {
            action.accept(attempt);
        }
    }

    /** Closes the open attempts, so that no later completion changes the ledger, and returns what has no outcome. */
    IncompleteInputs collectIncompleteInputs(
            NavigableMap<Long, @Nullable Object> unstarted, @Nullable Throwable sourceFailure) {
        NavigableMap<Long, @Nullable Object> cutOff = new TreeMap<>();
        forEachAttempt(attempt -> {
            if (attempt.open) {
                (attempt.fresh ? unstarted : cutOff).put(attempt.index, attempt.input);
                closeAttempt(attempt);
            }
        });
        schedule.drainPendingInputsTo(unstarted);
        InputSource source = schedule.source;
        return new IncompleteInputs(cutOff, unstarted, source.getReadCount(), source.getUnreadInputs(), sourceFailure);
    }

    private void notifySchedule(long index) {
        Throwable deferred = schedule.onOutcome(index);
        if (deferred != null) {
            failureHandler.markFailing(deferred, deferred != readFailure);
        }
    }
}
