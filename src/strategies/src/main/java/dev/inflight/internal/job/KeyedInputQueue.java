package dev.inflight.internal.job;

import dev.inflight.internal.source.IndexedInput;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decorates a schedule with a limit for each key. Inputs are read into a partition for their key, and the partitions
 * that have a free slot take turns. So that unread inputs get turns too, it reads on while it can start nothing, until
 * one new key is waiting. Only the job's owner calls it.
 */
@SuppressWarnings("ReferenceEquality") // Partitions have identity.
final class KeyedInputQueue {
    private static final int DEFAULT_READ_AHEAD = 10_000;

    private final JobExecution<?, ?> job;
    private final JobOptions.Keying keying;
    private final JobPermits permits;

    private final Map<@Nullable Object, KeyPartition> partitions = new HashMap<>();
    private final Deque<KeyPartition> turns = new ArrayDeque<>();
    /** The partition that was created last, until its first turn. */
    private @Nullable KeyPartition newestPartition;

    private long queuedCount;

    KeyedInputQueue(JobExecution<?, ?> job, JobOptions.Keying keying, JobPermits permits) {
        this.job = job;
        this.keying = keying;
        this.permits = permits;
    }

    boolean isEmpty() {
        return queuedCount == 0;
    }

    /** Returns the next attempt of the next partition that has a free slot, which it takes. */
    @Nullable
    Attempt poll() {
        while (!turns.isEmpty() || readInput()) {
            KeyPartition partition = turns.poll();
            if (partition == null && job.hasPendingEvents()) {
                break;
            }
            newestPartition = newestPartition == partition ? null : newestPartition;
            Attempt attempt = partition == null ? null : partition.takeTurn(this::openAttempt);
            if (attempt != null) {
                return attempt;
            }
        }
        return null;
    }

    void readAhead() {
        boolean more = true;
        while (more && newestPartition == null && !job.hasPendingEvents()) {
            more = readInput();
        }
    }

    /** Queues an attempt that holds no slot of its key ahead of the key's other inputs, and the key ahead of others. */
    void requeue(Attempt attempt) {
        KeyPartition partition = Objects.requireNonNull(attempt.partition);
        partition.requeue(attempt);
        if (partition.tryQueueForTurn()) {
            turns.addFirst(partition);
        }
    }

    private void onChanged(KeyPartition partition) {
        if (partition.isIdle()) {
            if (partitions.remove(partition.key, partition)) {
                partition.releaseLimit();
            }
        } else if (partition.tryQueueForTurn()) {
            turns.addLast(partition);
        }
    }

    /** Exports the queued inputs, and forgets the keys. */
    void close(List<IndexedInput> queuedInputs) {
        for (KeyPartition partition : partitions.values()) {
            queuedInputs.addAll(partition.inputs);
            partition.releaseLimit();
        }
        partitions.clear();
    }

    private Attempt openAttempt(IndexedInput queued, KeyPartition partition) {
        queuedCount--;
        return job.attempts.openFirstAttempt(queued.index(), queued.input(), partition);
    }

    /** Reads one input into its partition, if one may be read. */
    private boolean readInput() {
        if (isReadAheadFull() || !job.isRunning() || !job.schedule.hasNext()) {
            return false;
        }
        IndexedInput next = job.schedule.next();
        KeyPartition partition;
        try {
            partition = partitions.computeIfAbsent(keying.getKey().apply(next.input()), this::createPartition);
        } catch (Throwable e) {
            job.attempts.recordFailure(next.index(), next.input(), e);
            return true;
        }
        partition.inputs.add(next);
        queuedCount++;
        onChanged(partition);
        return true;
    }

    /** Inputs that wait for a retry or a permit count too. Those that are in memory anyway need no bound. */
    private boolean isReadAheadFull() {
        long waitingCount = queuedCount + job.attempts.getWaitingCount();
        return keying.readAhead() > 0
                ? waitingCount >= keying.readAhead()
                : waitingCount >= DEFAULT_READ_AHEAD && !job.schedule.source.isInMemory();
    }

    private KeyPartition createPartition(@Nullable Object key) {
        newestPartition = new KeyPartition(key, keying.limit(), permits.retainKey(key), this::onChanged);
        return newestPartition;
    }
}
