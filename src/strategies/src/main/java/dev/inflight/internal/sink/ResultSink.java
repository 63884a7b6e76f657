package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.InputSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a job does with its outcomes. Only the job's owner calls it.
 *
 * @param <R> the type of one input's result
 * @param <V> the type of the job's result
 */
public abstract class ResultSink<R extends @Nullable Object, V extends @Nullable Object> {
    /** Whether the job goes on after a failure. */
    public enum FailureAction {
        CONTINUE,
        STOP
    }

    ResultSink() {}

    /** Comes first. */
    public void connect(JobControl job, InputSource source) {}

    public abstract void onSuccess(long index, @Nullable Object input, R value);

    public abstract FailureAction onFailure(long index, @Nullable Object input, Throwable error);

    /** Returns whether any failure ends the job, and the future need not wait for this sink. */
    public boolean failsImmediately() {
        return false;
    }

    /** Returns whether it delivers outcomes to user code, so that one that it retains is undelivered. */
    public boolean hasListener() {
        return false;
    }

    /** Delivers what has been waiting and now can go. */
    public void flush() {}

    /** Returns whether nothing waits for {@link #flush}. */
    public boolean isEmpty() {
        return true;
    }

    /** Returns whether a value that it has been given cannot reach the user before the job has started more. */
    public boolean holdsResult(long index) {
        return !hasListener();
    }

    /** Returns whether nobody receives the values. */
    public boolean discardsValues() {
        return false;
    }

    /** Returns the result of a job that is complete, or that ended early at the user's request; then null fails it. */
    public abstract @Nullable V getResult(JobRecord<R> record);

    /** Returns the outcomes that it has, in input order. Any thread may ask once the job has ended. */
    public abstract List<InputOutcome<R>> getRetainedOutcomes();
}
