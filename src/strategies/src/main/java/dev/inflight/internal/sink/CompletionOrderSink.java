package dev.inflight.internal.sink;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Delivers each outcome as it comes, up to the failure that is one too many. Without {@code deliversFailures}, it retains those. */
public final class CompletionOrderSink<R extends @Nullable Object> extends ResultSink<R> {
    private final boolean deliversFailures;
    private final Consumer<InputOutcome<R>> listener;

    public CompletionOrderSink(long maxFailures, boolean deliversFailures, Consumer<InputOutcome<R>> listener) {
        super(maxFailures);
        this.deliversFailures = deliversFailures;
        this.listener = listener;
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, R value) {
        deliverOrRetain(index, createOutcome(index, input, value, null));
    }

    @Override
    public void onFailure(long index, @Nullable Object input, Throwable error) {
        deliverOrRetain(index, createOutcome(index, input, null, error));
    }

    private void deliverOrRetain(long index, InputOutcome<R> outcome) {
        if ((deliversFailures || outcome.error() == null) && deliver(listener, outcome)) {
            source.acknowledge(index, outcome.error() == null);
        } else {
            retained.put(index, outcome);
        }
    }
}
