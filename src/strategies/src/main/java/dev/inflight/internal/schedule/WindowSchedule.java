package dev.inflight.internal.schedule;

import dev.inflight.internal.source.InputSource;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts an input only within the limit's distance of the oldest unfinished one. */
public class WindowSchedule extends Schedule {
    private final long size;
    private final Set<Long> finishedEarly = new HashSet<>();
    private long oldestUnfinishedIndex;

    public WindowSchedule(InputSource source, long size) {
        super(source);
        this.size = size;
    }

    @Override
    public boolean hasNext() {
        return source.getReadCount() - oldestUnfinishedIndex < size && source.hasNext();
    }

    @Override
    public @Nullable Throwable onOutcome(long index) {
        if (index != oldestUnfinishedIndex) {
            finishedEarly.add(index);
            return null;
        }
        do {
            oldestUnfinishedIndex++;
        } while (finishedEarly.remove(oldestUnfinishedIndex));
        return null;
    }

    final long getOldestUnfinishedIndex() {
        return oldestUnfinishedIndex;
    }
}
