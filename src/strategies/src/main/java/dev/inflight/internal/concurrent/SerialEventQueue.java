package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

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
    private static final AtomicIntegerFieldUpdater<SerialEventQueue> STATE =
            AtomicIntegerFieldUpdater.newUpdater(SerialEventQueue.class, "state");

    private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();
    private volatile int state = OWNED;

    public boolean tryAcquireOwnership() {
        return STATE.compareAndSet(this, IDLE, OWNED);
    }

    public boolean tryReleaseOwnership() {
        return STATE.compareAndSet(this, OWNED, IDLE);
    }

    /** A {@link #signal} must follow. */
    public void add(Runnable event) {
        events.add(event);
    }

    /** Makes the owner iterate again, and returns whether there was none, so that the caller has become it. */
    public boolean signal() {
        return STATE.getAndSet(this, SIGNALLED) == IDLE;
    }

    public boolean hasPendingEvents() {
        return state == SIGNALLED;
    }

    /** For the owner. */
    public void runPendingEvents() {
        if (hasPendingEvents()) {
            STATE.getAndSet(this, OWNED);
            for (Runnable event = events.poll(); event != null; event = events.poll()) {
                event.run();
            }
        }
    }
}
