package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.source.InputSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a job does with its outcomes. It retains those that it does not deliver. It calls user code never once the job is done,
 * and never again after that code has thrown. Only the job's owner calls it.
 *
 * @param <R> the type of one input's result
 */
@SuppressWarnings("NullAway.Init") // The job connects first.
public abstract class ResultSink<R extends @Nullable Object> {
    /** By the job's index, which differs from the outcome's if the source skips inputs. */
    final Map<Long, InputOutcome<R>> retained = new HashMap<>();

    /** How many inputs may fail before the job stops. */
    public final long maxFailures;

    private JobControl job;
    InputSource source;
    private boolean listenerFailed;

    ResultSink(long maxFailures) {
        this.maxFailures = Preconditions.requireAtLeast(0, "maxFailures", maxFailures);
    }

    /** Comes first. */
    public void connect(JobControl connected, InputSource connectedSource) {
        job = connected;
        source = connectedSource;
    }

    public abstract void onSuccess(long index, @Nullable Object input, R value);

    public void onFailure(long index, @Nullable Object input, Throwable error) {
        retained.put(index, createOutcome(index, input, null, error));
    }

    /** Returns whether any failure ends the job, and the future need not wait for this sink. */
    public boolean failsImmediately() {
        return false;
    }

    /** Returns whether it delivers outcomes to user code, so that one that it retains is undelivered. */
    public boolean hasListener() {
        return true;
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

    /** Returns the outcomes that it has, in input order. Any thread may ask once the job has ended. */
    public List<InputOutcome<R>> getRetainedOutcomes() {
        return retained.values().stream()
                .sorted(Comparator.comparingLong(InputOutcome::index))
                .toList();
    }

    final InputOutcome<R> createOutcome(
            long index, @Nullable Object input, @Nullable R value, @Nullable Throwable error) {
        return new InputOutcome<>(source.getOriginalIndex(index), input, value, error);
    }

    /** Returns whether the listener has taken the element. */
    final <E extends @Nullable Object> boolean deliver(Consumer<? super E> listener, E element) {
        if (listenerFailed || !job.canDeliver()) {
            return false;
        }
        try {
            listener.accept(element);
            return true;
        } catch (Throwable e) {
            listenerFailed = true;
            job.fail(e);
            return false;
        }
    }
}
