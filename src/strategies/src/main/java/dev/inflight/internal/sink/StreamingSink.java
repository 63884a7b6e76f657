package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.source.InputSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sink that has no result and retains only the outcomes that it could not deliver. It calls user code never once the
 * job is done, and never again after that code has thrown.
 */
@SuppressWarnings("NullAway.Init") // The job connects first.
public abstract class StreamingSink<R extends @Nullable Object> extends ResultSink<R, @Nullable Void> {
    private final List<InputOutcome<R>> undelivered = new ArrayList<>();
    JobControl job;
    InputSource source;
    private boolean listenerFailed;

    StreamingSink() {}

    @Override
    public void connect(JobControl connected, InputSource connectedSource) {
        job = connected;
        source = connectedSource;
    }

    @Override
    public FailureAction onFailure(long index, @Nullable Object input, Throwable error) {
        retain(new InputOutcome<R>(index, input, null, error));
        return FailureAction.STOP;
    }

    @Override
    public final @Nullable Void getResult(JobRecord<R> record) {
        return null;
    }

    @Override
    public final List<InputOutcome<R>> getRetainedOutcomes() {
        return Stream.concat(undelivered.stream(), getBufferedOutcomes())
                .sorted(Comparator.comparingLong(InputOutcome::index))
                .toList();
    }

    /** Returns the outcomes that wait for their turn. */
    Stream<InputOutcome<R>> getBufferedOutcomes() {
        return Stream.empty();
    }

    final void retain(InputOutcome<R> outcome) {
        undelivered.add(outcome);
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
