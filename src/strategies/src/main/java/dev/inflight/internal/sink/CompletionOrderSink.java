package dev.inflight.internal.sink;

import dev.inflight.internal.concurrent.Preconditions;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Delivers each outcome to a listener as it comes. */
public final class CompletionOrderSink<R extends @Nullable Object> extends StreamingSink<R> {
    private final Consumer<InputOutcome<R>> listener;
    private final boolean deliversFailures;
    private long allowedFailureCount;

    /** Creates a sink whose listener gets every outcome, up to the failure that is one too many. */
    public CompletionOrderSink(long maxFailures, Consumer<InputOutcome<R>> listener) {
        allowedFailureCount = Preconditions.requireAtLeast(0, "maxFailures", maxFailures);
        this.listener = listener;
        deliversFailures = true;
    }

    /** Creates a sink whose listener gets only successes. The first failure ends the job. */
    public CompletionOrderSink(Consumer<InputOutcome<R>> listener) {
        this.listener = listener;
        deliversFailures = false;
    }

    @Override
    public boolean hasListener() {
        return true;
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, R value) {
        deliverOrRetain(index, input, value, null);
    }

    @Override
    public FailureAction onFailure(long index, @Nullable Object input, Throwable error) {
        if (!deliversFailures) {
            return super.onFailure(index, input, error);
        }
        deliverOrRetain(index, input, null, error);
        return --allowedFailureCount >= 0 ? FailureAction.CONTINUE : FailureAction.STOP;
    }

    private void deliverOrRetain(long index, @Nullable Object input, @Nullable R value, @Nullable Throwable error) {
        if (deliver(listener, new InputOutcome<R>(source.getOriginalIndex(index), input, value, error))) {
            source.acknowledge(index, error == null);
        } else {
            retain(new InputOutcome<R>(index, input, value, error));
        }
    }
}
