package dev.inflight.internal.schedule;

import dev.inflight.internal.source.InputSource;

/** Starts the next input whenever a slot is free. */
public final class PoolSchedule extends Schedule {
    public PoolSchedule(InputSource source) {
        super(source);
    }

    @Override
    public boolean hasNext() {
        return source.hasNext();
    }
}
