package dev.inflight.internal.concurrent;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets one thread at a time <em>own</em> an event loop, without a lock. {@code state} is 0 without an owner, and else 1 plus
 * the number of events that the owner has not collected.
 *
 * <p>The owner leaves only by swapping 1 for 0, which fails if an event has come, so none is lost; and those swaps order one
 * owner's writes before the next one's reads. An event that is raised on the owner's own stack is queued like any other, so
 * nothing recurses. The thread that creates a queue owns it.
 */
public final class SerialEventQueue {
    private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();
    private final AtomicInteger state = new AtomicInteger(1);
    private int collectedCount;

    public boolean tryAcquireOwnership() {
        return state.compareAndSet(0, 1);
    }

    public boolean tryReleaseOwnership() {
        return state.compareAndSet(1, 0);
    }

    /** Enqueues the event, and returns whether there was no owner, so that the caller has become it. */
    public boolean enqueue(Runnable event) {
        events.add(event);
        return state.getAndUpdate(count -> Math.max(count, 1) + 1) == 0;
    }

    /** For the owner. */
    public boolean hasPendingEvents() {
        return state.get() > 1;
    }

    /** For the owner. Events that come meanwhile wait for the next call, which bounds one iteration. */
    public void runPendingEvents() {
        collectedCount += hasPendingEvents() ? state.getAndSet(1) - 1 : 0;
        while (collectedCount > 0) {
            collectedCount--;
            events.remove().run();
        }
    }
}
