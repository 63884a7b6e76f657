package dev.inflight.internal.limit;

import dev.inflight.LimitStats;
import dev.inflight.RetryPolicy;
import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CoalescingTimer;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.Trampoline;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.ProviderStatus;
import dev.inflight.spi.RateConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The waiters of one limit in this process, and the only caller of its {@link PermitProvider}. Waiters are served by
 * priority, throttled ones first, and then in order of arrival; a job queues again after each permit, so jobs take turns.
 *
 * <p>This object's monitor guards the queue and the request state. No provider, waiter or user code runs under it.
 *
 * <ul>
 *   <li>{@code requesting}: one request is with the provider. A thread that would make another sets {@code stale}
 *       instead, and whoever handles the answer asks again. So no release or change is missed.
 *   <li>{@code blocked}: the last answer was partial, so a waiter that joins behind the first causes no request.
 *   <li>{@code hasWaiters}: written before a request is made and read after a permit is released, so either the request
 *       finds the permit or the releaser finds the waiter.
 * </ul>
 */
@SuppressWarnings("ReferenceEquality") // Waiters have identity.
public final class Limiter {
    private static final int MIN_LOCAL_BATCH_SIZE = 2;
    private static final int MIN_REMOTE_BATCH_SIZE = 64;
    private static final int MAX_BATCH_SIZE = 1024;
    private static final long DEADLOCK_RANK = Long.MAX_VALUE;
    private static final Executor INLINE = Trampoline::runQueued;

    private final Clock clock;
    private final boolean remote;
    private final Executor handOff;
    private final Executor defaultStarter;
    private final PermitProvider provider;
    private final ThrottleClassifier classifier = new ThrottleClassifier();
    private final LimiterMetrics metrics = new LimiterMetrics();
    private final Object configLock = new Object();
    private volatile LimitConfig config;
    private volatile long maxWeight;

    private final WaiterQueue waiters = new WaiterQueue();
    private @Nullable CoalescingTimer retryTimer;
    private @Nullable DeadlockDetector deadlockDetector;
    private boolean requesting;
    private boolean stale;
    private boolean blocked;
    private int lastGrantSize;
    private volatile boolean hasWaiters;
    private volatile @Nullable PermitWaiter soleWaiter;

    /** Creates the limiter of a shared limit, or with {@code key}, of one key. */
    @SuppressWarnings("NullAway") // The provider cannot call back before it has been asked.
    public Limiter(LimiterSettings settings, @Nullable String key) {
        clock = settings.clock();
        remote = settings.store() != null;
        handOff = clock::handOff;
        defaultStarter = settings.startsInline() ? INLINE : handOff;
        config = settings.config();
        maxWeight = getMaxWeight(settings.config());
        provider = settings.createProvider(key, () -> requestPermits(handOff));
    }

    public LimitConfig getConfig() {
        return config;
    }

    public Clock getClock() {
        return clock;
    }

    /** Returns whether permits come from a store, and so after a round trip. */
    public boolean isRemote() {
        return remote;
    }

    public void checkWeight(long weight) {
        Preconditions.requireAtLeast(0, "weight", weight);
        if (weight > maxWeight) {
            throw createOverweightError(weight);
        }
    }

    public boolean hasWaiters() {
        return hasWaiters;
    }

    /** Returns a permit if one is free now and nothing waits. */
    public @Nullable Permit tryAcquire(long weight) {
        return hasWaiters ? null : provider.tryAcquire(weight);
    }

    /** Returns a permit for an attempt that was in flight before this limiter, which only backs off, was created. */
    public Permit adoptAttempt() {
        return ((LocalPermitProvider) provider).acquireUnconditionally();
    }

    /**
     * Queues a waiter, which may be granted its permit before this returns.
     *
     * @param lastThrottle the decision on its input's latest throttle, which may put it ahead of others of its priority
     * @param atFront whether it has had its turn already, and could not use it
     */
    public void enqueue(PermitWaiter waiter, int priority, @Nullable ThrottleDecision lastThrottle, boolean atFront) {
        waiter.nested = waiter.parentScope != null
                && !waiter.parentScope.findHolders(this).isEmpty();
        boolean deferred;
        synchronized (this) {
            waiter.throttled = lastThrottle != null;
            waiter.rank = 2L * priority + (lastThrottle != null && lastThrottle.goesFirst() ? 1 : 0);
            waiters.add(waiter, atFront);
            deferred = blocked && waiters.getFirst() != waiter;
            waiter.deferred = deferred;
            onQueueChanged();
        }
        if (!deferred) {
            requestPermits(defaultStarter);
        } else if (remote) {
            waiter.onDeferred(handOff);
        }
    }

    /** Removes a waiter, and returns false if it has been granted or rejected already. */
    public boolean cancel(PermitWaiter waiter) {
        boolean wasFirst;
        synchronized (this) {
            if (!waiter.queued) {
                return false;
            }
            wasFirst = waiters.getFirst() == waiter;
            removeWaiters(List.of(waiter));
        }
        // The next waiter may be lighter.
        if (wasFirst && hasWaiters) {
            requestPermits(defaultStarter);
        }
        return true;
    }

    /** Notes that a permit's operation has been called. */
    public void markStarted(Permit permit, boolean retry) {
        metrics.attemptCount.incrementAndGet();
        if (retry) {
            metrics.retryCount.incrementAndGet();
        }
        permit.markStarted();
    }

    /**
     * After a plain success: returns whether the caller may keep the permit for what its own waiter stands for. The
     * waiter stays queued. This takes no lock, which makes one job on a shared limit nearly as cheap as a plain pool.
     */
    public boolean tryReuse(Permit permit, PermitWaiter ownWaiter) {
        if (soleWaiter != ownWaiter || !permit.isReusable()) {
            return false;
        }
        classifier.onServed();
        return true;
    }

    /** Releases a permit whose attempt was not throttled. */
    public void release(Permit permit, AttemptResult result) {
        AttemptStatus status = result.report().status();
        if (status == AttemptStatus.SUCCEEDED || status == AttemptStatus.FAILED) {
            classifier.onServed();
        }
        if (!hasWaiters || !result.isPlainSuccess() || !permit.isReusable() || !tryPassToFirstWaiter(permit)) {
            releaseToProvider(permit, result.report(), result.malformedHeaderCount());
        }
    }

    /** Releases the permit of a throttled attempt, and decides what becomes of its input; see {@link ThrottleClassifier}. */
    public ThrottleDecision releaseThrottled(
            Permit permit,
            AttemptResult result,
            @Nullable ThrottleDecision previous,
            boolean othersRecover,
            RetryPolicy policy) {
        ThrottledException throttle = Objects.requireNonNull(result.throttle());
        ThrottleDecision decision = classifier.classify(throttle, previous, othersRecover, policy, clock.getNanos());
        if (decision.limitFailed()) {
            rejectWaiters(_ -> decision.terminalError());
        }
        boolean backsOff = !decision.inputSpecific() && !decision.limitFailed();
        releaseToProvider(
                permit,
                backsOff ? result.report() : result.report().withStatus(AttemptStatus.IGNORED, 0),
                result.malformedHeaderCount());
        ProviderStatus status = provider.getStatus();
        if (previous != null && status.pauseNanos() > 0 && status.inFlight() == 0) {
            promoteUnthrottledWaiter();
        }
        return decision;
    }

    public void updateConfig(UnaryOperator<LimitConfig> change) {
        // Keeps concurrent changes in one order here and in the provider.
        synchronized (configLock) {
            LimitConfig changed = change.apply(config);
            config = changed;
            maxWeight = getMaxWeight(changed);
            provider.setConfig(changed);
        }
        rejectWaiters(waiter -> waiter.weight > maxWeight ? createOverweightError(waiter.weight) : null);
        requestPermits(defaultStarter);
    }

    public ProviderStatus getStatus() {
        return provider.getStatus();
    }

    public LimitStats getStats() {
        ProviderStatus status = provider.getStatus();
        double ratePerSecond = config.rates().stream()
                .filter(rate -> !rate.weighted())
                .mapToDouble(rate -> (double) rate.amount() * TimeUnit.SECONDS.toNanos(1) / rate.periodNanos())
                .reduce(status.learnedRatePerSecond(), Math::min);
        synchronized (this) {
            return new LimitStats(
                    status.inFlight(),
                    waiters.size(),
                    metrics.attemptCount.get(),
                    metrics.retryCount.get(),
                    classifier.getThrottleCount(),
                    metrics.malformedHeaderCount.get(),
                    metrics.getWaitTime(clock),
                    status.concurrencyLimit(),
                    ratePerSecond,
                    status.pauseNanos() == 0
                            ? Optional.empty()
                            : Optional.of(Instant.now().plusNanos(status.pauseNanos())));
        }
    }

    /** Returns whether anyone holds or awaits a permit but the caller, who accounts for these numbers. */
    public boolean hasOtherUsers(int ownPermitCount, int ownWaiterCount) {
        int inFlight = provider.getStatus().inFlight();
        synchronized (this) {
            return inFlight + waiters.size() > ownPermitCount + ownWaiterCount;
        }
    }

    /** Closes the provider and returns true if nothing would be lost. */
    boolean tryEvict() {
        synchronized (this) {
            if (hasWaiters || requesting) {
                return false;
            }
        }
        if (!provider.isEvictable()) {
            return false;
        }
        provider.close();
        return true;
    }

    /** Inputs that are throttled again may be the cause, so the next probe goes to one that has never been throttled. */
    private synchronized void promoteUnthrottledWaiter() {
        PermitWaiter first = waiters.getFirst();
        PermitWaiter candidate = first;
        while (candidate != null && candidate.throttled) {
            candidate = waiters.getNext(candidate);
        }
        if (first != null && candidate != null) {
            moveToFront(candidate, Math.min(first.rank | 1, DEADLOCK_RANK - 1));
        }
    }

    private void moveToFront(PermitWaiter waiter, long rank) {
        waiters.remove(waiter);
        waiter.rank = rank;
        waiters.add(waiter, true);
    }

    private boolean tryPassToFirstWaiter(Permit permit) {
        PermitWaiter first;
        synchronized (this) {
            first = waiters.getFirst();
            if (first == null) {
                return false;
            }
            waiters.remove(first);
            onQueueChanged();
        }
        first.onGranted(permit, defaultStarter);
        return true;
    }

    private void releaseToProvider(Permit permit, AttemptReport report, int malformedHeaderCount) {
        if (malformedHeaderCount > 0) {
            metrics.malformedHeaderCount.addAndGet(malformedHeaderCount);
        }
        permit.release(report);
        if (hasWaiters) {
            requestPermits(defaultStarter);
        }
    }

    /** Asks the provider until it grants too little, answers later, or nothing waits. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void requestPermits(Executor starter) {
        for (PermitRequest next = beginRequest(); next != null; next = beginRequest()) {
            PermitRequest request = next;
            CompletableFuture<PermitGrant> answer;
            try {
                answer = provider.acquire(request);
            } catch (Throwable e) {
                answer = CompletableFuture.failedFuture(e);
            }
            if (answer.state() != Future.State.SUCCESS) {
                // A store's thread runs no user code.
                answer.whenComplete((grant, error) -> {
                    if (error != null) {
                        failRequest(Stages.unwrap(error));
                    } else if (handleGrant(request, grant, handOff)) {
                        requestPermits(handOff);
                    }
                });
                return;
            }
            if (!handleGrant(request, answer.resultNow(), starter)) {
                return;
            }
        }
    }

    private synchronized @Nullable PermitRequest beginRequest() {
        PermitWaiter first = waiters.getFirst();
        stale = requesting;
        if (requesting || first == null) {
            return null;
        }
        int batchSize =
                Math.clamp(2L * lastGrantSize, remote ? MIN_REMOTE_BATCH_SIZE : MIN_LOCAL_BATCH_SIZE, MAX_BATCH_SIZE);
        List<Long> weights = new ArrayList<>(Math.min(batchSize, waiters.size()));
        for (PermitWaiter waiter = first;
                waiter != null && weights.size() < batchSize;
                waiter = waiters.getNext(waiter)) {
            weights.add(waiter.weight);
        }
        PermitRequest request = new PermitRequest(
                weights, waiters.size(), first.rank == DEADLOCK_RANK, Integer.MAX_VALUE, Double.POSITIVE_INFINITY);
        requesting = true;
        return request;
    }

    /** Gives the permits to whoever is first now, and returns whether to ask again. */
    private boolean handleGrant(PermitRequest request, PermitGrant grant, Executor starter) {
        List<Permit> permits = grant.permits();
        List<PermitWaiter> granted = new ArrayList<>(permits.size());
        List<PermitWaiter> deferred = List.of();
        boolean again;
        synchronized (this) {
            requesting = false;
            lastGrantSize = permits.size();
            for (PermitWaiter waiter = waiters.getFirst();
                    waiter != null
                            && granted.size() < permits.size()
                            && waiter.weight == request.weights().get(granted.size());
                    waiter = waiters.getNext(waiter)) {
                granted.add(waiter);
            }
            blocked = permits.size() < request.weights().size();
            again = stale || !blocked || granted.size() < permits.size();
            removeWaiters(granted);
            if (blocked) {
                scheduleRetry(grant.retryDelayNanos());
                deferred = remote ? markDeferred(request.weights().size() - permits.size()) : deferred;
            }
        }
        for (int index = permits.size() - 1; index >= granted.size(); index--) {
            permits.get(index).release(AttemptReport.UNUSED);
        }
        for (int index = 0; index < granted.size(); index++) {
            granted.get(index).onGranted(permits.get(index), starter);
        }
        deferred.forEach(waiter -> waiter.onDeferred(handOff));
        return again && hasWaiters;
    }

    /** Returns the waiters that have yet to hear that the limit binds. Those behind a long run that has heard have too. */
    private List<PermitWaiter> markDeferred(int deniedCount) {
        List<PermitWaiter> deferred = new ArrayList<>();
        int informedCount = 0;
        for (PermitWaiter waiter = waiters.getFirst();
                waiter != null && informedCount <= deniedCount;
                waiter = waiters.getNext(waiter)) {
            if (waiter.deferred) {
                informedCount++;
            } else {
                waiter.deferred = true;
                deferred.add(waiter);
            }
        }
        return deferred;
    }

    private void failRequest(Throwable cause) {
        synchronized (this) {
            requesting = false;
        }
        rejectWaiters(_ -> cause);
    }

    private void scheduleRetry(long delayNanos) {
        if (delayNanos == PermitGrant.UNTIL_RELEASE) {
            return;
        }
        if (retryTimer == null) {
            retryTimer = new CoalescingTimer(dueNanos -> clock.scheduleAt(dueNanos, this::onRetryTimerExpired));
        }
        retryTimer.scheduleNoLaterThan(clock.getNanos() + Math.min(delayNanos, Clock.MAX_DURATION_NANOS));
    }

    private void onRetryTimerExpired() {
        synchronized (this) {
            Objects.requireNonNull(retryTimer).cancel();
        }
        requestPermits(handOff);
    }

    /** Rejects each waiter for which there is a cause. */
    private void rejectWaiters(Function<PermitWaiter, @Nullable Throwable> getCause) {
        Map<PermitWaiter, Throwable> rejected = new LinkedHashMap<>();
        synchronized (this) {
            for (PermitWaiter waiter : waiters.toList()) {
                Throwable cause = getCause.apply(waiter);
                if (cause != null) {
                    rejected.put(waiter, cause);
                }
            }
            removeWaiters(rejected.keySet());
        }
        rejected.forEach((waiter, cause) -> clock.handOff(() -> waiter.onRejected(cause)));
    }

    private void removeWaiters(Collection<PermitWaiter> removed) {
        removed.forEach(waiters::remove);
        onQueueChanged();
    }

    private void onQueueChanged() {
        int size = waiters.size();
        metrics.onWaiterCountChanged(size, clock);
        if (hasWaiters != (size > 0)) {
            hasWaiters = size > 0;
        }
        PermitWaiter sole = size == 1 ? waiters.getFirst() : null;
        if (soleWaiter != sole) {
            soleWaiter = sole;
        }
        if (size == 0) {
            blocked = false;
            if (retryTimer != null) {
                retryTimer.cancel();
            }
        } else if (blocked && waiters.hasNestedWaiters()) {
            if (deadlockDetector == null) {
                deadlockDetector = new DeadlockDetector(this, clock, this::resolveDeadlock);
            }
            deadlockDetector.watch(metrics.attemptCount.get());
        }
    }

    /** Fails deadlocked waiters, or lets one exceed a limit that was only learned. */
    private void resolveDeadlock() {
        int inFlight = provider.getStatus().inFlight();
        Set<PermitWaiter> rejected = new HashSet<>();
        synchronized (this) {
            List<PermitWaiter> deadlocked = Objects.requireNonNull(deadlockDetector)
                    .findDeadlockedWaiters(waiters, metrics.attemptCount.get(), inFlight);
            if (inFlight >= config.maxInFlight()) {
                rejected.addAll(deadlocked);
            } else if (!deadlocked.isEmpty()) {
                moveToFront(deadlocked.getFirst(), DEADLOCK_RANK);
            }
        }
        rejectWaiters(waiter -> rejected.contains(waiter) ? DeadlockDetector.createError() : null);
        requestPermits(handOff);
    }

    private IllegalArgumentException createOverweightError(long weight) {
        return new IllegalArgumentException("a weight of " + weight + " can never fit the budget of " + maxWeight);
    }

    private static long getMaxWeight(LimitConfig config) {
        long maxWeight = Long.MAX_VALUE;
        for (RateConfig rate : config.rates()) {
            maxWeight = rate.weighted() ? Math.min(maxWeight, rate.amount()) : maxWeight;
        }
        return maxWeight;
    }
}
