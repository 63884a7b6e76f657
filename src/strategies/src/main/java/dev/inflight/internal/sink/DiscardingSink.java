package dev.inflight.internal.sink;

import org.jspecify.annotations.Nullable;

/** Drops the values, and ends the job at the first failure. */
public final class DiscardingSink extends ResultSink<@Nullable Object> {
    public DiscardingSink() {
        super(0);
    }

    @Override
    public void onSuccess(long index, @Nullable Object input, @Nullable Object value) {
        source.acknowledge(index, true);
    }

    @Override
    public boolean hasListener() {
        return false;
    }

    @Override
    public boolean failsImmediately() {
        return !source.recordsSuccesses();
    }
}
