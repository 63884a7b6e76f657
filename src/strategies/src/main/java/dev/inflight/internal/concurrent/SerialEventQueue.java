package dev.inflight.internal.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time <em>own</em> an event loop, without a lock. Ownership and events share one field:
 *
 * <ul>
 *   <li>null: no owner. Any thread may swap in the queue itself, and so become the owner.
 *   <li>the queue itself: an owner, and no event.
 *   <li>an event: an owner, and a stack of events that other threads have pushed before they returned.
 * </ul>
 *
 * <p>The owner leaves only by swapping the queue for null, which fails if an event has come, so none is lost; and those
 * swaps order one owner's writes before the next one's reads. An event that is raised on the owner's own stack is pushed
 * like any other, so nothing recurses. The thread that creates a queue owns it.
 */
public final class SerialEventQueue {
    /** An event is its own queue node, so it is in the queue at most once at a time. */
    public static class Event {
        private @Nullable Event nextEvent;
    }

    private static final VarHandle STATE = VarHandles.findField(MethodHandles.lookup(), "state", Object.class);

    // Null and the object itself are the two values for which the collector's write barrier is cheapest.
    private volatile @Nullable Object state = this;
    /** Events that the owner has collected and not yet polled, oldest first. */
    private @Nullable Event collected;

    public boolean tryAcquireOwnership() {
        return STATE.compareAndSet(this, null, this);
    }

    public boolean tryReleaseOwnership() {
        return STATE.compareAndSet(this, this, null);
    }

    /** Enqueues the event, and returns whether there was no owner, so that the caller has become it. */
    public boolean enqueue(Event event) {
        while (true) {
            Object observed = state;
            event.nextEvent = observed == this ? null : (Event) observed;
            if (STATE.compareAndSet(this, observed, event)) {
                return observed == null;
            }
        }
    }

    /** For the owner. */
    public boolean hasPendingEvents() {
        return state != this;
    }

    /** Takes the pending events for {@link #poll}. Later ones wait for the next call, which bounds one iteration. */
    public void collect() {
        if (collected == null && hasPendingEvents()) {
            Event event = (Event) STATE.getAndSet(this, this);
            while (event != null) {
                Event older = event.nextEvent;
                event.nextEvent = collected;
                collected = event;
                event = older;
            }
        }
    }

    public @Nullable Event poll() {
        Event oldest = collected;
        if (oldest != null) {
            collected = oldest.nextEvent;
            oldest.nextEvent = null;
        }
        return oldest;
    }
}
