package dev.inflight.internal.source;

import dev.inflight.internal.concurrent.WakeupSignal;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The elements that a stream's thread queues for a job. */
public final class GathererInputSource extends InputSource {
    private final Queue<Optional<Object>> elements = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean awaitingElement = new AtomicBoolean();
    private final WakeupSignal onTaken;
    private volatile boolean ended;
    private volatile long takenCount;

    public GathererInputSource(WakeupSignal onTaken) {
        this.onTaken = onTaken;
    }

    // For the stream's thread.

    public void add(@Nullable Object element) {
        elements.add(Optional.ofNullable(element));
    }

    /** Returns whether the job has found no element since the last call, and must be woken. */
    public boolean clearAwaiting() {
        return awaitingElement.get() && awaitingElement.getAndSet(false);
    }

    /** The job must then be woken. */
    public void markEnded() {
        ended = true;
    }

    public long getTakenCount() {
        return takenCount;
    }

    @Override
    protected boolean isInputAvailable() {
        if (elements.isEmpty()) {
            awaitingElement.set(true);
        }
        return !elements.isEmpty();
    }

    @Override
    protected @Nullable Object takeInput() {
        Object element = elements.remove().orElse(null);
        takenCount = getReadCount() + 1;
        onTaken.signal();
        return element;
    }

    @Override
    protected boolean hasEnded() {
        return ended && elements.isEmpty();
    }
}
