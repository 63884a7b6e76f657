package dev.inflight.internal.schedule;

import dev.inflight.internal.source.InputSource;
import org.jspecify.annotations.Nullable;

/** An unbounded window that defers a failure until every input before it has finished. */
public final class AwaitEachSchedule extends WindowSchedule {
    private @Nullable Throwable deferredFailure;
    private long deferredIndex = Long.MAX_VALUE;

    public AwaitEachSchedule(InputSource source) {
        super(source, Long.MAX_VALUE);
    }

    @Override
    public boolean hasNext() {
        return deferredFailure == null && super.hasNext();
    }

    @Override
    public boolean failsImmediately() {
        return false;
    }

    @Override
    public boolean deferFailure(long index, Throwable cause) {
        if (index < deferredIndex) {
            deferredIndex = index;
            deferredFailure = cause;
        }
        return getOldestUnfinishedIndex() < index;
    }

    @Override
    public @Nullable Throwable onOutcome(long index) {
        super.onOutcome(index);
        return getOldestUnfinishedIndex() >= deferredIndex ? deferredFailure : null;
    }
}
