package dev.inflight.internal.job;

import dev.inflight.internal.limit.AttemptResult;
import dev.inflight.internal.limit.Hold;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.LimitPermit;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.LimiterSettings;
import dev.inflight.internal.limit.PermitWaiter;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.source.InputSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Acquires and releases the permits of a job's attempts: first their key's and then their job's, so that jobs cannot deadlock.
 * The job queues for one permit at a time, so that jobs take turns, unless a store asks for more. An attempt that waits for the
 * job's limit reserves a slot of the job. One that waits for its key does not, once the key's limiter has answered.
 *
 * <p>The <em>primary</em> limiter, which stands for an attempt's server, is the key's shared limit, else the job's shared limit,
 * else the key, else the job. The last two get a limiter that only backs off: from the start if the job retries, since an outage
 * is judged against the healthy rate, and else when they need one.
 *
 * <p>Only the job's owner calls it, unless a method says otherwise.
 */
@SuppressWarnings("ReferenceEquality") // Limiters have identity.
final class JobPermits {
    /** A grant that the job has not used after one to two of these is revoked, so a busy job keeps no shared permit. */
    private static final long SWEEP_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** A job must be able to get a turn in its executor's queue, or it would never use a permit that others wait for. */
    private static final long EXECUTOR_SWEEP_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    /** So many keys throttled in a row, and two more for each call in flight, are taken as one server throttling all. */
    private static final int MIN_THROTTLED_KEYS_FOR_JOB_BACKOFF = 8;

    private final JobExecution<?, ?> job;
    private final JobOptions options;
    private final AttemptDispatcher dispatcher;
    private final KeyedLimiter keyLimiters;
    private final boolean sweeps;

    private final Deque<Ticket> jobTickets = new ArrayDeque<>();
    private final Set<Ticket> keyTickets = new LinkedHashSet<>();
    /** The tickets for a key whose store has not answered. */
    private final Set<Ticket> unansweredKeyTickets = new HashSet<>();

    private final Queue<Ticket> answered = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean sweepScheduled = new AtomicBoolean();
    private int consecutiveThrottledKeyCount;
    // Other threads read these, and only the owner writes them.
    private volatile @Nullable Limiter jobLimiter;
    private volatile @Nullable Limiter lastAwaitedKey;
    /** Inputs that have succeeded after throttling. */
    private volatile long recoveryCount;

    JobPermits(JobExecution<?, ?> job, AttemptDispatcher dispatcher) {
        this.job = job;
        this.dispatcher = dispatcher;
        options = job.options;
        LimiterSettings backoffOnly = LimiterSettings.forBackoffOnly(options.getClock());
        keyLimiters = Objects.requireNonNullElseGet(options.getSharedKeys(), () -> new KeyedLimiter(backoffOnly));
        jobLimiter = options.limiter == null && options.retries() ? new Limiter(backoffOnly, null, 0) : options.limiter;
        InputSource source = job.schedule.source;
        boolean mayBlock =
                options.executor != null || job.sink.hasListener() || !source.isInMemory() || source.recordsSuccesses();
        sweeps = mayBlock && options.hasSharedLimit();
    }

    @Nullable
    Limiter getJobLimiter() {
        return jobLimiter;
    }

    /** Returns the limit for a new partition, if its key has one. */
    KeyedLimiter.@Nullable Entry retainKey(@Nullable Object key) {
        return options.getSharedKeys() != null || options.retries()
                ? keyLimiters.retain(key, 0)
                : keyLimiters.retainIfPresent(key);
    }

    /** Returns why a limiter holds the job's starts, or null. Any thread may ask. */
    @Nullable
    Hold findHold() {
        Limiter limiter = jobLimiter;
        Limiter keyLimiter = job.attempts.getAwaitedCount() == 0 ? lastAwaitedKey : null;
        Hold hold = limiter == null ? null : limiter.findHold();
        return hold == null && keyLimiter != null ? keyLimiter.findHold() : hold;
    }

    boolean isWaiting() {
        return !jobTickets.isEmpty() || !keyTickets.isEmpty();
    }

    /** Returns whether anything but this job holds or awaits a permit of its shared limit. */
    boolean hasOtherUsers() {
        return options.limiter != null
                && options.limiter.getUserCount() > job.attempts.getInFlightCount() + jobTickets.size();
    }

    boolean hasFreeSlot() {
        return (long) job.attempts.getInFlightCount() + jobTickets.size() + unansweredKeyTickets.size() < options.limit;
    }

    /** Returns whether an attempt that has not been throttled may queue. */
    boolean mayRequest() {
        return jobTickets.isEmpty() || (options.limiter != null && jobTickets.size() < options.limiter.getReadAhead());
    }

    // Acquisition.

    /** Starts the attempt if it can get its permits now, and else queues it, with {@code atFront} ahead of other waiters. */
    void acquire(Attempt attempt, boolean atFront) {
        Limiter keyLimiter = attempt.getKeyLimiter();
        LimitPermit keyPermit =
                keyLimiter == null ? null : keyLimiter.tryAcquire(attempt.getWeight(), options.retryPolicy);
        if (keyLimiter == null || keyPermit != null) {
            acquireJobPermit(attempt, keyPermit, atFront);
            return;
        }
        Ticket ticket = new Ticket(attempt, keyLimiter, true, null);
        lastAwaitedKey = keyLimiter;
        Objects.requireNonNull(attempt.partition).onWaitBegan();
        if (keyLimiter.remote) {
            unansweredKeyTickets.add(ticket);
        }
        keyTickets.add(ticket);
        keyLimiter.enqueue(ticket, atFront);
    }

    private void acquireJobPermit(Attempt attempt, @Nullable LimitPermit keyPermit, boolean atFront) {
        Limiter limiter = jobLimiter;
        // Another attempt of this job may have a grant that it has not used yet, and starts keep their order.
        LimitPermit permit = limiter == null || !jobTickets.isEmpty()
                ? null
                : limiter.tryAcquire(attempt.getWeight(), options.retryPolicy);
        if (limiter == null || permit != null) {
            dispatcher.start(attempt, keyPermit, permit);
            return;
        }
        Ticket ticket = new Ticket(attempt, limiter, false, keyPermit);
        jobTickets.add(ticket);
        limiter.enqueue(ticket, atFront && jobTickets.size() == 1);
    }

    /** Handles the next answer of a limiter, and returns false if there is none. */
    boolean processAnswer() {
        Ticket ticket = isWaiting() ? answered.poll() : null;
        if (ticket == null) {
            return false;
        }
        Object state = ticket.state.get();
        if (state == Ticket.WAITING) {
            unansweredKeyTickets.remove(ticket);
        } else if (state instanceof Throwable rejection && cancel(ticket)) {
            dispatcher.onRejected(ticket.attempt, rejection, ticket.forKey);
        } else if (forget(ticket)) {
            useGrant(ticket, ticket.attempt);
        }
        return true;
    }

    /** Gives up every wait and every unused permit. */
    void cancelAll() {
        List.copyOf(jobTickets).reversed().forEach(this::cancel);
        List.copyOf(keyTickets).reversed().forEach(this::cancel);
    }

    private void useGrant(Ticket ticket, Attempt attempt) {
        boolean hasKeyPermit = ticket.keyPermit != null || attempt.getKeyLimiter() == null;
        boolean usable = attempt.isOpen() && (ticket.forKey ? hasFreeSlot() && mayRequest() : hasKeyPermit);
        LimitPermit permit = usable ? ticket.claim() : null;
        if (permit != null && ticket.forKey) {
            acquireJobPermit(attempt, permit, false);
        } else if (permit != null) {
            dispatcher.start(attempt, ticket.keyPermit, permit);
        } else {
            ticket.revoke();
            dispatcher.requeue(attempt);
            requeueLaterAttempts(ticket);
        }
    }

    /** The attempts that were read ahead for a store must not overtake one that has lost its permit. */
    private void requeueLaterAttempts(Ticket declined) {
        boolean hasLater = !declined.forKey
                || Objects.requireNonNull(declined.attempt.partition).hasWaiters();
        if (declined.limiter.remote && hasLater) {
            for (Ticket later :
                    List.copyOf(declined.forKey ? keyTickets : jobTickets).reversed()) {
                if (later.limiter == declined.limiter && cancel(later)) {
                    dispatcher.requeue(later.attempt);
                }
            }
        }
    }

    private boolean cancel(Ticket ticket) {
        ticket.limiter.cancel(ticket);
        ticket.revoke();
        return forget(ticket);
    }

    /** Returns whether the ticket was still waited for. */
    private boolean forget(Ticket ticket) {
        boolean removed = (ticket.forKey ? keyTickets : jobTickets).remove(ticket);
        if (removed && ticket.forKey) {
            unansweredKeyTickets.remove(ticket);
            Objects.requireNonNull(ticket.attempt.partition).onWaitEnded();
        }
        return removed;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void scheduleSweep() {
        if (sweeps && !sweepScheduled.get() && sweepScheduled.compareAndSet(false, true)) {
            List<Ticket> unused = List.copyOf(answered);
            long intervalNanos = options.executor == null ? SWEEP_INTERVAL_NANOS : EXECUTOR_SWEEP_INTERVAL_NANOS;
            options.getClock().scheduleUserTask(intervalNanos, () -> {
                unused.stream().filter(Ticket::isGranted).forEach(Ticket::revoke);
                sweepScheduled.set(false);
                if (answered.stream().anyMatch(Ticket::isGranted)) {
                    scheduleSweep();
                }
            });
        }
    }

    // Release, once the attempt's work has terminated.

    /** Any thread may call it, so that a busy owner keeps no shared permit. */
    void releaseShared(Attempt attempt) {
        AttemptResult result = createResult(attempt);
        boolean keyIsPrimary = options.getSharedKeys() != null;
        if (keyIsPrimary) {
            attempt.releaseKeyPermit(result, true);
        }
        if (options.limiter != null) {
            attempt.releaseJobPermit(options.limiter, result, !keyIsPrimary);
        }
    }

    /** Releases the permits of the limiters that only back off, and creates those that the result calls for. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void releaseOwn(Attempt attempt) {
        KeyPartition partition = attempt.partition;
        if (partition == null && options.limiter != null) {
            return;
        }
        AttemptResult result = createResult(attempt);
        boolean throttled = result.attemptClass().isThrottled();
        boolean wasThrottled = attempt.history.throttles() != null;
        if (result.error() == null) {
            consecutiveThrottledKeyCount = 0;
            if (wasThrottled) {
                recoveryCount++;
            }
        }
        // Throttled responses come back sooner than answers, so each call in flight may yet show a key that is served.
        long minKeyCount =
                partition == null ? 0 : MIN_THROTTLED_KEYS_FOR_JOB_BACKOFF + 2L * job.attempts.getInFlightCount();
        boolean jobIsPrimary = throttled && !options.hasSharedLimit() && consecutiveThrottledKeyCount >= minKeyCount;
        if (partition != null && options.getSharedKeys() == null) {
            // A shared limit takes a long delay from one key as no evidence, so the key decides on it.
            boolean keyIsPrimary = throttled
                    ? (options.limiter == null ? !jobIsPrimary : result.hasLongDelay())
                    : result.attemptClass().kind() == AttemptClass.Kind.TIMED_OUT;
            consecutiveThrottledKeyCount += throttled && keyIsPrimary && !wasThrottled ? 1 : 0;
            if (keyIsPrimary && partition.getLimiter() == null) {
                partition.retainLimit(keyLimiters);
            }
            attempt.releaseKeyPermit(result, keyIsPrimary);
        }
        if (jobIsPrimary && jobLimiter == null) {
            jobLimiter = new Limiter(
                    LimiterSettings.forBackoffOnly(options.getClock()), null, job.attempts.getInFlightCount());
        }
        if (jobLimiter != null && options.limiter == null) {
            attempt.releaseJobPermit(jobLimiter, result, jobIsPrimary);
        }
    }

    private AttemptResult createResult(Attempt attempt) {
        return attempt.createResult(options.retryPolicy, recoveryCount);
    }

    /** One wait. Whoever first claims or revokes it owns the granted permit and the key's. */
    private final class Ticket extends PermitWaiter {
        private static final Object WAITING = new Object();

        private final Attempt attempt;
        private final Limiter limiter;
        private final boolean forKey;
        private final @Nullable LimitPermit keyPermit;
        /** {@code WAITING}, then the granted permit or the rejection, and null once it is claimed or revoked. */
        private final AtomicReference<@Nullable Object> state = new AtomicReference<>(WAITING);

        Ticket(Attempt attempt, Limiter limiter, boolean forKey, @Nullable LimitPermit keyPermit) {
            super(attempt.getWeight(), options.priority, options.retryPolicy, attempt.history, job.parentScope);
            this.attempt = attempt;
            this.limiter = limiter;
            this.forKey = forKey;
            this.keyPermit = keyPermit;
        }

        boolean isGranted() {
            return state.get() instanceof LimitPermit;
        }

        /** Returns the granted permit, unless it or the key's has been revoked. */
        @Nullable
        LimitPermit claim() {
            boolean hasKeyPermit = keyPermit == null || !keyPermit.isRevoked();
            return hasKeyPermit
                            && state.get() instanceof LimitPermit permit
                            && !permit.isRevoked()
                            && state.compareAndSet(permit, null)
                    ? permit
                    : null;
        }

        void revoke() {
            Object previous = state.getAndSet(null);
            if (previous instanceof LimitPermit unused) {
                unused.releaseUnused();
            }
            if (previous != null && keyPermit != null) {
                keyPermit.releaseUnused();
            }
        }

        @Override
        protected void onGranted(LimitPermit permit, Executor starter) {
            if (state.compareAndSet(WAITING, permit)) {
                answered.add(this);
                scheduleSweep();
                job.wakeOn(starter);
            } else {
                permit.releaseUnused();
            }
        }

        @Override
        protected void onRejected(Throwable cause) {
            state.compareAndSet(WAITING, cause);
            answered.add(this);
            job.wakeOn(Runnable::run);
        }

        @Override
        protected void onDeferred(Executor starter) {
            if (forKey) {
                answered.add(this);
                job.wakeOn(starter);
            }
        }

        @Override
        protected boolean isAwaited() {
            return job.isAwaited();
        }
    }
}
