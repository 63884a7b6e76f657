package dev.inflight.internal.schedule;

import dev.inflight.internal.source.InputSource;
import org.jspecify.annotations.Nullable;

/** Starts a batch's first input only when all before it have finished. */
public final class BatchSchedule extends Schedule {
    private final int size;
    private long finishedCount;
    private long batchEndIndex;

    public BatchSchedule(InputSource source, int size) {
        super(source);
        this.size = size;
        batchEndIndex = size;
    }

    @Override
    public boolean hasNext() {
        return source.getReadCount() < batchEndIndex && source.hasNext();
    }

    @Override
    public @Nullable Throwable onOutcome(long index) {
        if (++finishedCount == batchEndIndex) {
            batchEndIndex += size;
        }
        return null;
    }
}
