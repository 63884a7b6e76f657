package dev.inflight.internal.job;

import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.source.IndexedInput;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One key that has work in a job. It is forgotten when it has none. Only the job's owner calls it. */
final class KeyPartition {
    final @Nullable Object key;
    /** Those that have no attempt yet. */
    final Queue<IndexedInput> inputs = new ArrayDeque<>(1);

    private final int limit;
    /** Hears that the partition may have become ready or idle. */
    private final Consumer<KeyPartition> onChanged;
    /** Attempts that go ahead of the queued inputs, in input order. */
    private final Queue<Attempt> requeued = new PriorityQueue<>(1, Attempt.INPUT_ORDER);
    /** The key's shared limit, or one that the job has created to back off. */
    private KeyedLimiter.@Nullable Entry limitEntry;

    /** Inputs that have left the queue and have no outcome. One that waits for a retry keeps later ones behind it. */
    private int openCount;
    /** Those whose retry an outage holds. Unless limit is 1, later inputs pass them, and probe without using a retry. */
    private int heldCount;
    /** Attempts that hold a slot of the key: they have been selected and have not terminated. */
    private int activeCount;
    /** Those of them that have started. */
    private int inFlightCount;
    /** Those of them that wait for the key's permit. */
    private int waiterCount;

    private boolean queuedForTurn;

    KeyPartition(
            @Nullable Object key,
            int limit,
            KeyedLimiter.@Nullable Entry limitEntry,
            Consumer<KeyPartition> onChanged) {
        this.key = key;
        this.limit = limit;
        this.limitEntry = limitEntry;
        this.onChanged = onChanged;
    }

    @Nullable
    Limiter getLimiter() {
        return limitEntry == null ? null : limitEntry.limiter();
    }

    void retainLimit(KeyedLimiter limiters) {
        limitEntry = limiters.retain(key, inFlightCount);
    }

    /** Lets the key be evicted once its permits are back. */
    void releaseLimit() {
        if (limitEntry != null) {
            limitEntry.release();
        }
    }

    boolean hasWaiters() {
        return waiterCount > 0;
    }

    boolean isIdle() {
        return inputs.isEmpty() && openCount == 0 && activeCount == 0 && requeued.isEmpty();
    }

    private boolean hasFreeSlot() {
        return activeCount < limit
                && (waiterCount == 0
                        || waiterCount < Objects.requireNonNull(getLimiter()).getReadAhead());
    }

    private boolean isReady() {
        int blockingCount = limit == 1 ? openCount : openCount - heldCount;
        return hasFreeSlot() && (!requeued.isEmpty() || (!inputs.isEmpty() && blockingCount < limit));
    }

    /** Returns whether it must be added to the partitions that take turns, where it is at most once. */
    boolean tryQueueForTurn() {
        boolean queues = !queuedForTurn && isReady();
        queuedForTurn |= queues;
        return queues;
    }

    /** Uses its turn, and returns its next attempt, which holds a slot of the key. */
    @Nullable
    Attempt takeTurn(BiFunction<IndexedInput, KeyPartition, Attempt> openAttempt) {
        queuedForTurn = false;
        if (!isReady()) {
            return null;
        }
        Attempt attempt = requeued.poll();
        if (attempt == null) {
            attempt = openAttempt.apply(inputs.remove(), this);
            openCount++;
        }
        activeCount++;
        onChanged.accept(this);
        return attempt;
    }

    /** Takes a slot outside its turn, for a hedge or a throttled input. Only the latter may queue beside other waiters. */
    boolean tryTakeSlot(boolean forHedge) {
        boolean free = forHedge ? hasFreeSlot() : activeCount < limit;
        activeCount += free ? 1 : 0;
        return free;
    }

    void requeue(Attempt attempt) {
        requeued.add(attempt);
    }

    void addHeldCount(int delta) {
        heldCount += delta;
    }

    void onWaitBegan() {
        waiterCount++;
    }

    void onWaitEnded() {
        waiterCount--;
        onChanged.accept(this);
    }

    void onStart() {
        inFlightCount++;
    }

    void onOutcome() {
        openCount--;
        onChanged.accept(this);
    }

    void releaseSlot(boolean started) {
        inFlightCount -= started ? 1 : 0;
        activeCount--;
        onChanged.accept(this);
    }
}
