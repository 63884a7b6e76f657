package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.spi.Permit;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One key that has work in a job. It is forgotten when it has none. Only the job's owner writes it. */
final class KeyPartition {
    /** An input that has been read and has no attempt yet. */
    static final class QueuedInput {
        final long index;
        final @Nullable Object input;

        @Nullable
        QueuedInput next;

        QueuedInput(long index, @Nullable Object input) {
            this.index = index;
            this.input = input;
        }
    }

    final @Nullable Object key;

    @Nullable
    QueuedInput first;

    @Nullable
    QueuedInput last;
    /** Attempts that go ahead of the queued inputs: those that have failed least first, and then in input order. */
    @Nullable
    Queue<Attempt> requeued;
    /** Inputs that have left the queue and have no outcome. One that waits for a retry keeps later ones behind it. */
    int openCount;
    /** Attempts that have been selected and have not terminated. */
    int activeCount;
    /** Those of them that have started. */
    int inFlightCount;
    /** Permits for the attempts that were in flight when the job created the key's limiter. */
    @Nullable
    Queue<Permit> adoptedPermits;
    /** Attempts that wait for the key's permit. Only a throttled input may join one. */
    int waiterCount;
    /** The key's shared limit, or one that the job has created to back off. */
    KeyedLimiter.@Nullable Entry limit;

    /** Null in a job that does not retry. */
    @Nullable
    OutageDetector outages;
    /** When its turn is due, while an outage delays it. */
    long nextTurnNanos = Clock.NEVER;

    boolean inReadyQueue;

    @Nullable
    KeyPartition nextReady;

    KeyPartition(@Nullable Object key) {
        this.key = key;
    }

    boolean hasRequeuedAttempts() {
        return requeued != null && !requeued.isEmpty();
    }
}
