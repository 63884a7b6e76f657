package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets one thread at a time <em>own</em> an event loop, without a lock.
 *
 * <p>The owner leaves only by swapping {@code OWNED} for {@code IDLE}, which fails after a signal, so none is lost; and those
 * swaps order one owner's writes before the next one's reads. An event that is raised on the owner's own stack is queued like
 * any other, so nothing recurses. The thread that creates a queue owns it.
 */
public final class SerialEventQueue {
    private static final int IDLE = 0;
    private static final int OWNED = 1;
    private static final int SIGNALLED = 2;

    private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();
    private final AtomicInteger state = new AtomicInteger(OWNED);

    public boolean tryAcquireOwnership() {
        return state.compareAndSet(IDLE, OWNED);
    }

    public boolean tryReleaseOwnership() {
        return state.compareAndSet(OWNED, IDLE);
    }

    /** A {@link #signal} must follow. */
    public void add(Runnable event) {
        events.add(event);
    }

    /** Makes the owner iterate again, and returns whether there was none, so that the caller has become it. */
    public boolean signal() {
        return state.getAndSet(SIGNALLED) == IDLE;
    }

    public boolean hasPendingEvents() {
        return state.get() == SIGNALLED;
    }

    /** For the owner. */
    public void runPendingEvents() {
        if (hasPendingEvents()) {
            state.getAndSet(OWNED);
            for (Runnable event = events.poll(); event != null; event = events.poll()) {
                event.run();
            }
        }
    }
}
