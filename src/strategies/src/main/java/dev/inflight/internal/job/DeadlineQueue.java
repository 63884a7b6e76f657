package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CoalescingTimer;
import dev.inflight.internal.concurrent.JobControl;
import dev.inflight.internal.concurrent.OpenResult;
import dev.inflight.internal.operation.AttemptScope;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job's timeouts, hedges and delayed tasks under one timer task. Only the job's owner calls it. */
final class DeadlineQueue {
    // Without a timeout, a losing hedge that never answers would keep its permit for ever.
    private static final long MIN_LOSER_LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int LOSER_LIFETIME_IN_HEDGE_AGES = 10;
    /** Keeps a job with many calls whose keys are full from examining them all at each completion. */
    private static final int MAX_OVERDUE_EXAMINED = 64;

    private record Task(long dueNanos, long sequence, Runnable action) implements Comparable<Task> {
        @Override
        public int compareTo(Task other) {
            return dueNanos == other.dueNanos
                    ? Long.compare(sequence, other.sequence)
                    : Long.compare(dueNanos, other.dueNanos);
        }
    }

    private final Clock clock;
    private final CoalescingTimer timer;
    private final long timeoutNanos;
    private final long hedgeAgeNanos;
    private final Consumer<Attempt> onExpired;

    // Each map has one duration for all its attempts, so the order of insertion is that of the deadlines.
    private final SequencedMap<Attempt, Long> cancellations = new LinkedHashMap<>();
    private final SequencedMap<Attempt, Long> hedges = new LinkedHashMap<>();
    private final Set<Attempt> overdue = new LinkedHashSet<>();
    private final Queue<Task> tasks = new PriorityQueue<>(1);
    private long taskCount;
    private volatile boolean timerExpired;

    /** {@code onExpired} gets an attempt that is to be cancelled. */
    DeadlineQueue(JobOptions options, JobControl job, Consumer<Attempt> onExpired) {
        clock = options.getClock();
        timer = new CoalescingTimer(dueNanos -> clock.scheduleUserTaskAt(dueNanos, () -> {
            timerExpired = true;
            job.wakeOn(Runnable::run);
        }));
        timeoutNanos = options.timeoutNanos;
        hedgeAgeNanos = options.hedging == null ? 0 : options.hedging.ageNanos();
        this.onExpired = onExpired;
    }

    /** Returns whether attempts in flight can have a deadline. */
    boolean watchesAttempts() {
        return timeoutNanos > 0 || hedgeAgeNanos > 0;
    }

    void onStart(Attempt attempt) {
        if (timeoutNanos > 0) {
            add(cancellations, attempt, timeoutNanos);
        }
        if (hedgeAgeNanos > 0 && !attempt.isHedged()) {
            add(hedges, attempt, hedgeAgeNanos);
        }
    }

    void onHedgeLost(Attempt loser) {
        if (timeoutNanos == 0) {
            long lifetimeNanos = LOSER_LIFETIME_IN_HEDGE_AGES
                    * Math.min(hedgeAgeNanos, Clock.MAX_DURATION_NANOS / LOSER_LIFETIME_IN_HEDGE_AGES);
            add(cancellations, loser, Math.max(MIN_LOSER_LIFETIME_NANOS, lifetimeNanos));
        }
    }

    /** Drops the deadlines of an attempt whose stage has completed. The timeout of an open result still applies. */
    void onCompleted(Attempt attempt) {
        if (!(attempt.getPendingTermination() instanceof OpenResult)) {
            cancellations.remove(attempt);
        }
        if (hedgeAgeNanos > 0 && hedges.remove(attempt) == null) {
            overdue.remove(attempt);
        }
    }

    /** Runs {@code action} in the event loop after a delay. */
    void schedule(long delayNanos, Runnable action) {
        long dueNanos = clock.getNanos() + delayNanos;
        tasks.add(new Task(dueNanos, taskCount++, action));
        timer.scheduleNoLaterThan(dueNanos);
    }

    /** Handles what has expired, and schedules the timer for the rest. */
    void processExpired() {
        if (!timerExpired) {
            return;
        }
        timerExpired = false;
        timer.cancel();
        long nowNanos = clock.getNanos();
        while (getFirstNanos(cancellations) <= nowNanos) {
            expire(cancellations.pollFirstEntry().getKey());
        }
        while (getFirstNanos(hedges) <= nowNanos) {
            overdue.add(hedges.pollFirstEntry().getKey());
        }
        while (getFirstTaskNanos() <= nowNanos) {
            tasks.remove().action().run();
        }
        timer.scheduleNoLaterThan(
                Math.min(getFirstTaskNanos(), Math.min(getFirstNanos(cancellations), getFirstNanos(hedges))));
    }

    /** Takes the oldest open attempt that is old enough for a hedge and passes the filter. */
    @Nullable
    Attempt pollOverdue(Predicate<Attempt> filter) {
        Attempt oldest = overdue.isEmpty()
                ? null
                : overdue.stream()
                        .filter(Attempt::isOpen)
                        .limit(MAX_OVERDUE_EXAMINED)
                        .filter(filter)
                        .findFirst()
                        .orElse(null);
        overdue.remove(oldest);
        return oldest;
    }

    /** Comes when the job has ended and none of its work goes on. */
    void cancel() {
        tasks.clear();
        timer.cancel();
    }

    private void add(Map<Attempt, Long> deadlines, Attempt attempt, long delayNanos) {
        long dueNanos = clock.getNanos() + delayNanos;
        deadlines.put(attempt, dueNanos);
        timer.scheduleNoLaterThan(dueNanos);
    }

    /** Time in an executor's queue does not count toward the timeout. */
    private void expire(Attempt attempt) {
        AttemptScope scope = Objects.requireNonNull(attempt.getPermits()).getScope();
        long nowNanos = clock.getNanos();
        long workStartNanos = scope == null || !attempt.isOpen() ? 0 : scope.getWorkStartNanos();
        long remainingNanos = workStartNanos == 0 ? 0 : Math.min(workStartNanos, nowNanos) + timeoutNanos - nowNanos;
        if (remainingNanos > 0) {
            schedule(remainingNanos, () -> expire(attempt));
        } else {
            onExpired.accept(attempt);
        }
    }

    private long getFirstTaskNanos() {
        Task first = tasks.peek();
        return first == null ? Clock.NEVER : first.dueNanos();
    }

    private static long getFirstNanos(SequencedMap<Attempt, Long> deadlines) {
        return deadlines.isEmpty() ? Clock.NEVER : deadlines.firstEntry().getValue();
    }
}
