package dev.inflight.internal.schedule;

import dev.inflight.internal.source.IndexedInput;
import dev.inflight.internal.source.InputSource;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lanes that each prefetch their next input as they start the current one. */
public final class ChainSchedule extends Schedule {
    private final int maxLaneCount;
    /** Prefetched inputs whose lane is free. */
    private final Queue<IndexedInput> ready = new ArrayDeque<>();
    /** Each lane's prefetched input, by the index of the input that it waits for. */
    private final Map<Long, IndexedInput> successors = new HashMap<>();

    private int laneCount;

    public ChainSchedule(InputSource source, int maxLaneCount) {
        super(source);
        this.maxLaneCount = maxLaneCount;
    }

    @Override
    public boolean hasNext() {
        for (; laneCount < maxLaneCount && source.hasNext(); laneCount++) {
            ready.add(source.next());
        }
        return !ready.isEmpty();
    }

    @Override
    public IndexedInput next() {
        if (source.hasNext()) {
            successors.put(ready.element().index(), source.next());
        }
        return ready.remove();
    }

    @Override
    public @Nullable Throwable onOutcome(long index) {
        IndexedInput successor = successors.remove(index);
        if (successor == null) {
            laneCount--;
        } else {
            ready.add(successor);
        }
        return null;
    }

    @Override
    public List<IndexedInput> getPendingInputs() {
        return Stream.concat(ready.stream(), successors.values().stream()).toList();
    }
}
