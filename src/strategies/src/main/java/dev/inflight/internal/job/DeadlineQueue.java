package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CoalescingTimer;
import dev.inflight.internal.limit.AttemptScope;
import java.util.LinkedHashSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job's timeouts, hedges and backoffs under one timer task. Only the job's owner calls it. */
final class DeadlineQueue {
    // Without a timeout, a losing hedge that never answers would keep its permit for ever.
    private static final long MIN_LOSER_LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int LOSER_LIFETIME_IN_HEDGE_AGES = 10;

    /** Keeps a job with many calls whose keys are full from examining them all at each completion. */
    private static final int MAX_OVERDUE_EXAMINED = 64;

    private record Backoff(long dueNanos, Attempt attempt) implements Comparable<Backoff> {
        @Override
        public int compareTo(Backoff other) {
            return dueNanos == other.dueNanos
                    ? Long.compare(attempt.index, other.attempt.index)
                    : Long.compare(dueNanos, other.dueNanos);
        }
    }

    private final Clock clock;
    private final CoalescingTimer timer;
    private final long timeoutNanos;
    private final long hedgeAgeNanos;
    private final DeadlineList<Attempt> cancellations = new DeadlineList<>();
    private final DeadlineList<Attempt> hedges = new DeadlineList<>();
    private final Set<Attempt> overdue = new LinkedHashSet<>();
    private final Queue<Backoff> backoffs = new PriorityQueue<>(1);

    DeadlineQueue(JobOptions options, Runnable onExpired) {
        clock = options.getClock();
        timer = new CoalescingTimer(dueNanos -> clock.scheduleUserTaskAt(dueNanos, onExpired));
        timeoutNanos = options.timeoutNanos;
        hedgeAgeNanos = options.hedging == null ? 0 : options.hedging.ageNanos();
    }

    /** Returns whether attempts in flight can have a deadline. */
    boolean watchesAttempts() {
        return timeoutNanos > 0 || hedgeAgeNanos > 0;
    }

    void onStart(Attempt attempt, boolean mayHedge) {
        long nowNanos = clock.getNanos();
        attempt.completionQueued = false;
        if (timeoutNanos > 0) {
            addCancellation(attempt, nowNanos + timeoutNanos);
        }
        if (hedgeAgeNanos > 0 && mayHedge) {
            Admission admission = attempt.getAdmission();
            if (admission.hedgeDeadline == null) {
                admission.hedgeDeadline = new DeadlineList.Node<>(attempt);
            }
            hedges.add(admission.hedgeDeadline, nowNanos + hedgeAgeNanos);
            timer.scheduleNoLaterThan(nowNanos + hedgeAgeNanos);
        }
    }

    void onHedgeLost(Attempt loser) {
        if (timeoutNanos == 0) {
            long lifetimeNanos = LOSER_LIFETIME_IN_HEDGE_AGES
                    * Math.min(hedgeAgeNanos, Clock.MAX_DURATION_NANOS / LOSER_LIFETIME_IN_HEDGE_AGES);
            addCancellation(loser, clock.getNanos() + Math.max(MIN_LOSER_LIFETIME_NANOS, lifetimeNanos));
        }
    }

    /** Drops the deadlines of an attempt whose stage has completed or been cancelled. */
    void remove(Attempt attempt) {
        Admission admission = attempt.getAdmission();
        cancellations.remove(admission.cancelDeadline);
        if (!hedges.remove(admission.hedgeDeadline) && !overdue.isEmpty()) {
            overdue.remove(attempt);
        }
    }

    void addBackoff(Attempt attempt, long delayNanos) {
        long dueNanos = clock.getNanos() + delayNanos;
        backoffs.add(new Backoff(dueNanos, attempt));
        timer.scheduleNoLaterThan(dueNanos);
    }

    /** Has the job look again no later than that. An expiry before then forgets it. */
    void wakeAt(long dueNanos) {
        timer.scheduleNoLaterThan(dueNanos);
    }

    /** Hands over what has expired, and schedules the timer for the rest. */
    void processExpired(Consumer<Attempt> onCancellationDue, Consumer<Attempt> onBackoffEnded) {
        timer.cancel();
        long nowNanos = clock.getNanos();
        for (var node = cancellations.pollExpired(nowNanos); node != null; node = cancellations.pollExpired(nowNanos)) {
            long dueNanos = getTimeoutAfterQueueing(node.element, nowNanos);
            if (dueNanos > nowNanos) {
                cancellations.add(node, dueNanos);
            } else {
                remove(node.element);
                onCancellationDue.accept(node.element);
            }
        }
        for (var node = hedges.pollExpired(nowNanos); node != null; node = hedges.pollExpired(nowNanos)) {
            if (node.element.open) {
                overdue.add(node.element);
            }
        }
        while (getNextBackoffNanos() <= nowNanos) {
            onBackoffEnded.accept(backoffs.remove().attempt());
        }
        timer.scheduleNoLaterThan(
                Math.min(getNextBackoffNanos(), Math.min(cancellations.getNextDueNanos(), hedges.getNextDueNanos())));
    }

    boolean hasOverdueAttempts() {
        return !overdue.isEmpty();
    }

    /** Takes the oldest attempt that is old enough for a hedge and passes the filter. */
    @Nullable
    Attempt pollOverdue(Predicate<Attempt> filter) {
        Attempt oldest = overdue.stream()
                .limit(MAX_OVERDUE_EXAMINED)
                .filter(filter)
                .findFirst()
                .orElse(null);
        overdue.remove(oldest);
        return oldest;
    }

    /** After the job's end, the timer is needed only to cancel work that goes on. */
    void cancelUnlessWorkRemains() {
        backoffs.clear();
        if (cancellations.getNextDueNanos() == Clock.NEVER) {
            timer.cancel();
        }
    }

    private void addCancellation(Attempt attempt, long dueNanos) {
        Admission admission = attempt.getAdmission();
        if (admission.cancelDeadline == null) {
            admission.cancelDeadline = new DeadlineList.Node<>(attempt);
        }
        cancellations.add(admission.cancelDeadline, dueNanos);
        timer.scheduleNoLaterThan(dueNanos);
    }

    /** Time in an executor's queue does not count toward the timeout. */
    private long getTimeoutAfterQueueing(Attempt attempt, long nowNanos) {
        AttemptScope scope = attempt.getAdmission().scope;
        long workStartNanos = scope == null || !attempt.open ? AttemptScope.NOT_QUEUED : scope.getWorkStartNanos();
        return Math.min(workStartNanos, nowNanos) + timeoutNanos;
    }

    private long getNextBackoffNanos() {
        Backoff first = backoffs.peek();
        return first == null ? Clock.NEVER : first.dueNanos();
    }
}
