package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.LimiterSettings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Decorates a schedule with a limit for each key. Inputs are read into a partition for their key, and the partitions
 * that have a free slot take turns. So that unread inputs get turns too, it reads on while it can start nothing, until
 * one new key is waiting. Only the job's owner calls it.
 */
final class KeyedInputQueue {
    private static final int DEFAULT_READ_AHEAD = 10_000;
    /** So the probes of an outage are spread over the inputs, instead of using up the attempts of the first. */
    private static final Comparator<Attempt> REQUEUE_ORDER = Comparator.<Attempt>comparingInt(
                    attempt -> attempt.getAdmission().getFailureCount())
            .thenComparingLong(attempt -> attempt.index);

    private final JobControl job;
    private final AttemptTracker<?> attempts;
    private final Schedule schedule;
    private final JobOptions.Keying keying;
    /** Null in a job that does not retry. */
    private final @Nullable KeyOutageTracker outages;

    private final Map<@Nullable Object, KeyPartition> partitions = new HashMap<>();
    /** The user's limits per key, or else those that the job creates for the keys that must back off. */
    private @Nullable KeyedLimiter limiters;

    private @Nullable KeyPartition firstReady;
    private @Nullable KeyPartition lastReady;
    private @Nullable KeyPartition newestPartition;
    private long queuedCount;

    KeyedInputQueue(
            JobControl job,
            AttemptTracker<?> attempts,
            Schedule schedule,
            JobOptions.Keying keying,
            @Nullable KeyOutageTracker outages) {
        this.job = job;
        this.attempts = attempts;
        this.schedule = schedule;
        this.keying = keying;
        this.outages = outages;
        limiters = keying.limiter();
    }

    boolean isEmpty() {
        return queuedCount == 0;
    }

    /** Returns the next attempt of the next partition that has a free slot, which it takes. */
    @Nullable
    Attempt poll() {
        if (outages != null) {
            outages.processDueTurns(this::offerTurn);
        }
        while (firstReady != null || readInput()) {
            KeyPartition partition = firstReady;
            if (partition != null) {
                removeFirstReady(partition);
                Attempt attempt = isReady(partition) ? tryTakeAttempt(partition) : null;
                if (attempt != null) {
                    return attempt;
                }
            } else if (job.hasPendingEvents()) {
                break;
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

    boolean hasFreeSlot(KeyPartition partition) {
        return partition.activeCount < keying.limit() && partition.waiterCount == 0;
    }

    /** Takes a slot of its key for a throttled input, which must be able to go first after a pause, or else requeues it. */
    boolean tryTakeSlot(Attempt throttled) {
        KeyPartition partition = Objects.requireNonNull(throttled.getAdmission().partition);
        if (partition.activeCount >= keying.limit()) {
            requeue(throttled);
            return false;
        }
        partition.activeCount++;
        return true;
    }

    /** Queues an attempt that holds no slot of its key ahead of the key's other inputs. */
    void requeue(Attempt attempt) {
        KeyPartition partition = Objects.requireNonNull(attempt.getAdmission().partition);
        if (partition.requeued == null) {
            partition.requeued = new PriorityQueue<>(1, REQUEUE_ORDER);
        }
        partition.requeued.add(attempt);
        if (!partition.inReadyQueue && isReady(partition)) {
            partition.inReadyQueue = true;
            partition.nextReady = firstReady;
            lastReady = firstReady == null ? partition : lastReady;
            firstReady = partition;
        }
    }

    void onOutcome(KeyPartition partition) {
        partition.openCount--;
        onChanged(partition);
    }

    void releaseSlot(KeyPartition partition) {
        partition.activeCount--;
        onChanged(partition);
    }

    void onChanged(KeyPartition partition) {
        if (partition.first == null
                && partition.openCount == 0
                && partition.activeCount == 0
                && !partition.hasRequeuedAttempts()) {
            partitions.remove(partition.key);
            if (outages != null && partition.outages != null) {
                outages.returnDetector(partition.key, partition.outages);
            }
            releaseLimit(partition);
        } else {
            offerTurn(partition);
        }
    }

    /** Gives a partition that has no limiter one that only backs off. */
    Limiter createBackoffLimiter(KeyPartition partition, Clock clock) {
        if (limiters == null) {
            limiters = new KeyedLimiter(LimiterSettings.forBackoffOnly(clock));
        }
        partition.limit = limiters.retain(partition.key);
        return partition.limit.getLimiter();
    }

    /** Exports the queued inputs, and lets the keys be evicted once their permits are back. */
    void drainPendingInputsTo(Map<Long, @Nullable Object> inputs) {
        for (KeyPartition partition : partitions.values()) {
            for (KeyPartition.QueuedInput queued = partition.first; queued != null; queued = queued.next) {
                inputs.put(queued.index, queued.input);
            }
            releaseLimit(partition);
        }
        limiters = null;
    }

    private void releaseLimit(KeyPartition partition) {
        if (partition.limit != null && limiters != null) {
            partition.limit.release();
        }
    }

    /** Reads one input into its partition, if one may be read. */
    private boolean readInput() {
        if (isReadAheadFull() || !job.isRunning() || !schedule.hasNext()) {
            return false;
        }
        Object input = schedule.next();
        KeyPartition.QueuedInput queued = new KeyPartition.QueuedInput(schedule.getLastIndex(), input);
        KeyPartition partition;
        try {
            Object key = keying.getKey().apply(input);
            partition = partitions.get(key);
            if (partition == null) {
                partition = createPartition(key);
            }
        } catch (Throwable e) {
            attempts.recordFailure(queued.index, input, e);
            return true;
        }
        if (partition.last == null) {
            partition.first = queued;
        } else {
            partition.last.next = queued;
        }
        partition.last = queued;
        queuedCount++;
        offerTurn(partition);
        return true;
    }

    /** Inputs that wait for a retry or a permit count too. Those that are in memory anyway need no bound. */
    private boolean isReadAheadFull() {
        long waitingCount = queuedCount + attempts.openCount - attempts.awaitedCount;
        return keying.readAhead() > 0
                ? waitingCount >= keying.readAhead()
                : waitingCount >= DEFAULT_READ_AHEAD && !schedule.source.isInMemory();
    }

    private KeyPartition createPartition(@Nullable Object key) {
        KeyPartition partition = new KeyPartition(key);
        if (limiters != null) {
            partition.limit = keying.limiter() == null ? limiters.retainIfPresent(key) : limiters.retain(key);
        }
        if (outages != null) {
            partition.outages = outages.takeDetector(key);
        }
        partitions.put(key, partition);
        newestPartition = partition;
        return partition;
    }

    /** A key that is down probes with fresh inputs, and rarely with retries. One that has never succeeded does not wait. */
    private @Nullable Attempt tryTakeAttempt(KeyPartition partition) {
        OutageDetector detector = partition.outages;
        if (outages == null || detector == null || !detector.isOutage() || !detector.hasSucceeded()) {
            return takeAttempt(partition, false);
        }
        Attempt next = partition.requeued == null ? null : partition.requeued.peek();
        boolean holdsRetry = next != null && next.getAdmission().getFailureCount() > 0 && detector.holdsRetries();
        boolean skipsRetry = holdsRetry && hasStartableInput(partition);
        return outages.tryTakeTurn(partition, detector, holdsRetry && !skipsRetry)
                ? takeAttempt(partition, skipsRetry)
                : null;
    }

    private Attempt takeAttempt(KeyPartition partition, boolean skipsRequeued) {
        Attempt attempt = partition.requeued == null || skipsRequeued ? null : partition.requeued.poll();
        if (attempt == null) {
            KeyPartition.QueuedInput queued = Objects.requireNonNull(partition.first);
            partition.first = queued.next;
            if (partition.first == null) {
                partition.last = null;
            }
            queuedCount--;
            partition.openCount++;
            attempt = attempts.openAttempt(queued.index, queued.input);
            attempt.prepareFresh(partition);
        }
        partition.activeCount++;
        offerTurn(partition);
        return attempt;
    }

    private void offerTurn(KeyPartition partition) {
        if (!partition.inReadyQueue && isReady(partition)) {
            partition.inReadyQueue = true;
            if (lastReady == null) {
                firstReady = partition;
            } else {
                lastReady.nextReady = partition;
            }
            lastReady = partition;
        }
    }

    private void removeFirstReady(KeyPartition first) {
        firstReady = first.nextReady;
        if (firstReady == null) {
            lastReady = null;
        }
        first.nextReady = null;
        first.inReadyQueue = false;
        if (newestPartition == first) {
            newestPartition = null;
        }
    }

    private boolean isReady(KeyPartition partition) {
        return hasFreeSlot(partition) && (hasStartableInput(partition) || partition.hasRequeuedAttempts());
    }

    private boolean hasStartableInput(KeyPartition partition) {
        return partition.first != null && partition.openCount < keying.limit();
    }
}
