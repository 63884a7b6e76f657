package dev.inflight.internal.job;

import dev.inflight.internal.limit.Hold;
import dev.inflight.internal.limit.LimitPermit;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.PermitWaiter;
import dev.inflight.internal.operation.AttemptScope;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's attempts that wait for a permit: first their key's and then their job's, so that jobs cannot deadlock. The job
 * queues for one permit at a time, so that jobs take turns, unless a store asks for more. The job's owner calls it.
 *
 * <p>An attempt that waits for the job's limit reserves a slot of the job. One that waits for its key does not, once the
 * key's limiter has answered.
 */
@SuppressWarnings("ReferenceEquality") // Limiters have identity.
final class PermitQueue {
    /** What the queue needs of its job. Any thread may call the first two. */
    interface Host {
        void wakeOn(Executor starter);

        boolean isAwaited();

        /** Starts an attempt that has all its permits. */
        void start(Attempt attempt, @Nullable LimitPermit keyPermit, @Nullable LimitPermit permit);

        /** Takes back an attempt that could not use its permit. */
        void requeue(Attempt attempt);

        void onRejected(Attempt attempt, Throwable cause, boolean forKey);
    }

    /** A grant that the job has not used after one to two of these is revoked, so a busy job keeps no shared permit. */
    private static final long SWEEP_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    /** A job must be able to get a turn in its executor's queue, or it would never use a permit that others wait for. */
    private static final long EXECUTOR_SWEEP_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final JobOptions options;
    private final Host host;
    private final AttemptTracker<?> attempts;
    private final JobLimiters limiters;
    private final @Nullable AttemptScope parentScope;
    private final boolean sweeps;

    private final Set<Ticket> tickets = new LinkedHashSet<>();
    /** The tickets for a key whose store has not answered. */
    private final Set<Ticket> unansweredKeyTickets = new HashSet<>();

    private final Queue<Ticket> answered = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean sweepScheduled = new AtomicBoolean();
    private int jobTicketCount;
    private volatile @Nullable Limiter lastAwaitedKey;

    /** With {@code mayBlock}, the job runs user code that can be slow, or waits for an executor. */
    PermitQueue(
            JobOptions options,
            Host host,
            AttemptTracker<?> attempts,
            JobLimiters limiters,
            @Nullable AttemptScope parentScope,
            boolean mayBlock) {
        this.options = options;
        this.host = host;
        this.attempts = attempts;
        this.limiters = limiters;
        this.parentScope = parentScope;
        sweeps = mayBlock && options.hasSharedLimit();
    }

    boolean isEmpty() {
        return tickets.isEmpty();
    }

    /** Returns whether anything but this job holds or awaits a permit of its shared limit. */
    boolean hasOtherUsers() {
        return options.limiter != null && options.limiter.getUserCount() > attempts.getInFlightCount() + jobTicketCount;
    }

    boolean hasFreeSlot() {
        return (long) attempts.getInFlightCount() + jobTicketCount + unansweredKeyTickets.size() < options.limit;
    }

    /** Returns whether an attempt that has not been throttled may queue. */
    boolean mayRequest() {
        return jobTicketCount == 0 || (options.limiter != null && jobTicketCount < options.limiter.getReadAhead());
    }

    /** Returns the hold of the key that was last waited for. Any thread may ask. */
    @Nullable
    Hold findKeyHold() {
        Limiter keyLimiter = lastAwaitedKey;
        return keyLimiter == null ? null : keyLimiter.findHold();
    }

    /** Starts the attempt if it can get its permits now, and else queues it, with {@code atFront} ahead of other waiters. */
    void acquire(Attempt attempt, @Nullable LimitPermit heldKeyPermit, boolean atFront) {
        Limiter keyLimiter = attempt.getKeyLimiter();
        LimitPermit keyPermit = heldKeyPermit;
        if (keyLimiter != null && keyPermit == null) {
            keyPermit = keyLimiter.tryAcquire(attempt.getWeight(), options.retryPolicy);
            if (keyPermit == null) {
                enqueue(new Ticket(attempt, keyLimiter, true, null), atFront);
                return;
            }
        }
        Limiter limiter = limiters.getLimiter();
        // Another attempt of this job may have a grant that it has not used yet, and starts keep their order.
        LimitPermit permit = limiter == null || jobTicketCount > 0
                ? null
                : limiter.tryAcquire(attempt.getWeight(), options.retryPolicy);
        if (limiter != null && permit == null) {
            enqueue(new Ticket(attempt, limiter, false, keyPermit), atFront && jobTicketCount == 0);
        } else {
            host.start(attempt, keyPermit, permit);
        }
    }

    /** Handles the next answer of a limiter, and returns false if there is none. */
    boolean processAnswer() {
        Ticket ticket = tickets.isEmpty() ? null : answered.poll();
        if (ticket == null) {
            return false;
        }
        Attempt attempt = ticket.attempt;
        Throwable rejection = ticket.rejection;
        if (ticket.forKey && rejection == null && ticket.isWaiting()) {
            unansweredKeyTickets.remove(ticket);
        } else if (rejection != null && cancel(ticket)) {
            host.onRejected(attempt, rejection, ticket.forKey);
        } else if (forget(ticket)) {
            useGrant(ticket, attempt);
        }
        return true;
    }

    /** Gives up every wait and every unused permit. */
    void cancelAll() {
        if (!tickets.isEmpty()) {
            List.copyOf(tickets).reversed().forEach(this::cancel);
        }
    }

    private void enqueue(Ticket ticket, boolean atFront) {
        tickets.add(ticket);
        if (ticket.forKey) {
            lastAwaitedKey = ticket.limiter;
            Objects.requireNonNull(ticket.attempt.getPartition()).onWaitBegan();
            if (ticket.limiter.isRemote()) {
                unansweredKeyTickets.add(ticket);
            }
        } else {
            jobTicketCount++;
        }
        ticket.limiter.enqueue(ticket, atFront);
    }

    private void useGrant(Ticket ticket, Attempt attempt) {
        boolean usable = attempt.isOpen()
                && (ticket.forKey
                        ? hasFreeSlot() && mayRequest()
                        : ticket.keyPermit != null || attempt.getKeyLimiter() == null);
        LimitPermit permit = usable ? ticket.claim() : null;
        if (permit != null && ticket.forKey) {
            acquire(attempt, permit, false);
        } else if (permit != null) {
            host.start(attempt, ticket.keyPermit, permit);
        } else {
            ticket.revoke();
            host.requeue(attempt);
            requeueLaterAttempts(ticket);
        }
    }

    /** The attempts that were read ahead for a store must not overtake one that has lost its permit. */
    private void requeueLaterAttempts(Ticket declined) {
        boolean hasLater = !declined.forKey
                || Objects.requireNonNull(declined.attempt.getPartition()).hasWaiters();
        if (declined.limiter.isRemote() && hasLater) {
            for (Ticket later : List.copyOf(tickets).reversed()) {
                if (later.limiter == declined.limiter && cancel(later)) {
                    host.requeue(later.attempt);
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
        if (!tickets.remove(ticket)) {
            return false;
        }
        if (ticket.forKey) {
            unansweredKeyTickets.remove(ticket);
            Objects.requireNonNull(ticket.attempt.getPartition()).onWaitEnded();
        } else {
            jobTicketCount--;
        }
        return true;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void scheduleSweep() {
        if (sweeps && !sweepScheduled.get() && sweepScheduled.compareAndSet(false, true)) {
            List<Ticket> unused = List.copyOf(answered);
            long intervalNanos = options.executor == null ? SWEEP_INTERVAL_NANOS : EXECUTOR_SWEEP_INTERVAL_NANOS;
            options.getClock().scheduleUserTaskAt(options.getClock().getNanos() + intervalNanos, () -> {
                unused.forEach(Ticket::revokeIfGranted);
                sweepScheduled.set(false);
                if (answered.stream().anyMatch(Ticket::isGranted)) {
                    scheduleSweep();
                }
            });
        }
    }

    /** One wait. Whoever first claims or revokes it owns the granted permit and the key's. */
    private final class Ticket extends PermitWaiter {
        private final Attempt attempt;
        private final Limiter limiter;
        private final boolean forKey;
        private final @Nullable LimitPermit keyPermit;
        private volatile @Nullable Throwable rejection;
        // Guarded by the ticket's monitor.
        private @Nullable LimitPermit granted;
        private boolean settled;

        Ticket(Attempt attempt, Limiter limiter, boolean forKey, @Nullable LimitPermit keyPermit) {
            super(attempt.getWeight(), options.priority, options.retryPolicy, attempt.getHistory(), parentScope);
            this.attempt = attempt;
            this.limiter = limiter;
            this.forKey = forKey;
            this.keyPermit = keyPermit;
        }

        synchronized boolean isWaiting() {
            return granted == null && !settled;
        }

        synchronized boolean isGranted() {
            return granted != null && !settled;
        }

        /** Returns the granted permit, unless it or the key's has been revoked. */
        synchronized @Nullable LimitPermit claim() {
            if (settled || granted == null || granted.isRevoked() || (keyPermit != null && keyPermit.isRevoked())) {
                return null;
            }
            settled = true;
            return granted;
        }

        void revokeIfGranted() {
            if (isGranted()) {
                revoke();
            }
        }

        void revoke() {
            LimitPermit unused;
            synchronized (this) {
                if (settled) {
                    return;
                }
                settled = true;
                unused = granted;
            }
            Stream.of(unused, keyPermit).filter(Objects::nonNull).forEach(LimitPermit::releaseUnused);
        }

        @Override
        protected void onGranted(LimitPermit permit, Executor starter) {
            boolean revoked;
            synchronized (this) {
                revoked = settled;
                granted = permit;
            }
            if (revoked) {
                permit.releaseUnused();
                return;
            }
            answered.add(this);
            scheduleSweep();
            host.wakeOn(starter);
        }

        @Override
        protected void onRejected(Throwable cause) {
            rejection = cause;
            answered.add(this);
            host.wakeOn(Runnable::run);
        }

        @Override
        protected void onDeferred(Executor starter) {
            if (forKey) {
                answered.add(this);
                host.wakeOn(starter);
            }
        }

        @Override
        protected boolean isAwaited() {
            return host.isAwaited();
        }
    }
}
