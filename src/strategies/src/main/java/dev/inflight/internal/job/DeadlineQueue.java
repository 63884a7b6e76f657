package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CoalescingTimer;
import dev.inflight.internal.concurrent.JobControl;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job's timeouts, hedges and delayed tasks under one timer task. Only the job's owner calls it. */
final class DeadlineQueue {
    // Without a timeout, a losing hedge that never answers would keep its permit for ever.
    private static final long MIN_LOSER_LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final double LOSER_LIFETIME_IN_HEDGE_AGES = 10;
    /** Keeps a job with many calls whose keys are full from examining them all at each completion. */
    private static final int MAX_OVERDUE_EXAMINED = 64;

    /** The deadlines of one attempt are linked by {@code previous}. */
    record Task(
            long dueNanos,
            long sequence,
            Runnable action,
            @Nullable Task previous) implements Comparable<Task> {
        @Override
        public int compareTo(Task other) {
            return Long.signum(dueNanos == other.dueNanos ? sequence - other.sequence : dueNanos - other.dueNanos);
        }
    }

    private final JobOptions options;
    private final Clock clock;
    private final CoalescingTimer timer;
    private final Consumer<Attempt> onExpired;
    private final NavigableSet<Task> tasks = new TreeSet<>();
    /** The attempts that are old enough for a hedge, oldest first. */
    private final Set<Attempt> overdue = new LinkedHashSet<>();

    private long taskCount;

    /** {@code onExpired} gets an attempt that is to be cancelled. */
    DeadlineQueue(JobOptions options, JobControl job, Consumer<Attempt> onExpired) {
        this.options = options;
        this.onExpired = onExpired;
        clock = options.getClock();
        timer = new CoalescingTimer(
                dueNanos -> clock.scheduleUserTask(dueNanos - clock.getNanos(), () -> job.post(this::runExpired)));
    }

    void onStart(Attempt attempt) {
        if (options.timeoutNanos > 0) {
            addDeadline(attempt, options.timeoutNanos, () -> expire(attempt));
        }
        if (options.hedging != null && !attempt.isHedged()) {
            addDeadline(attempt, options.hedging.ageNanos(), () -> overdue.add(attempt));
        }
    }

    void onHedgeLost(Attempt loser) {
        if (options.timeoutNanos == 0) {
            long lifetimeNanos = (long) (LOSER_LIFETIME_IN_HEDGE_AGES
                    * Objects.requireNonNull(options.hedging).ageNanos());
            addDeadline(
                    loser,
                    Math.clamp(lifetimeNanos, MIN_LOSER_LIFETIME_NANOS, Clock.MAX_DURATION_NANOS),
                    () -> onExpired.accept(loser));
        }
    }

    /** Drops the deadlines of an attempt whose stage has completed. The timeout of an open result still applies. */
    void onCompleted(Attempt attempt) {
        for (Task task = attempt.getLastDeadline(); task != null && !attempt.hasOpenResult(); task = task.previous()) {
            tasks.remove(task);
        }
        if (!overdue.isEmpty()) {
            overdue.remove(attempt);
        }
    }

    /** Runs {@code action} in the event loop after a delay. */
    void schedule(long delayNanos, Runnable action) {
        add(new Task(clock.getNanos() + delayNanos, taskCount++, action, null));
    }

    /** Takes the oldest open attempt that is old enough for a hedge and passes the filter. */
    Optional<Attempt> pollOverdue(Predicate<Attempt> filter) {
        Optional<Attempt> oldest = overdue.isEmpty()
                ? Optional.empty()
                : overdue.stream()
                        .filter(Attempt::isOpen)
                        .limit(MAX_OVERDUE_EXAMINED)
                        .filter(filter)
                        .findFirst();
        oldest.ifPresent(overdue::remove);
        return oldest;
    }

    /** Comes when the job has ended and none of its work goes on. */
    void cancel() {
        tasks.clear();
        timer.cancel();
    }

    private void addDeadline(Attempt attempt, long delayNanos, Runnable action) {
        attempt.setLastDeadline(
                add(new Task(clock.getNanos() + delayNanos, taskCount++, action, attempt.getLastDeadline())));
    }

    private Task add(Task task) {
        tasks.add(task);
        timer.scheduleNoLaterThan(task.dueNanos());
        return task;
    }

    private void runExpired() {
        long nowNanos = clock.getNanos();
        while (!tasks.isEmpty() && tasks.first().dueNanos() <= nowNanos) {
            tasks.removeFirst().action().run();
        }
        timer.cancel();
        timer.scheduleNoLaterThan(tasks.isEmpty() ? Clock.NEVER : tasks.first().dueNanos());
    }

    /** Time in an executor's queue does not count toward the timeout. */
    private void expire(Attempt attempt) {
        long nowNanos = clock.getNanos();
        long workStartNanos =
                Objects.requireNonNull(attempt.getPermits().scope()).getWorkStartNanos();
        long remainingNanos = Math.min(workStartNanos, nowNanos) + options.timeoutNanos - nowNanos;
        if (workStartNanos != 0 && attempt.isOpen() && remainingNanos > 0) {
            addDeadline(attempt, remainingNanos, () -> expire(attempt));
        } else {
            onExpired.accept(attempt);
        }
    }
}
