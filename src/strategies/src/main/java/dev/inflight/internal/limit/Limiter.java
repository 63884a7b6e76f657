package dev.inflight.internal.limit;

import dev.inflight.LimitStats;
import dev.inflight.RetryPolicy;
import dev.inflight.internal.adaptive.AdaptiveLimitAlgorithm;
import dev.inflight.internal.adaptive.Sample;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CoalescingTimer;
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
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One limit in this process. An attempt starts when the {@link OverloadController} and the adaptive algorithm allow it, and
 * the {@link PermitProvider}, which enforces the configured numbers, grants a permit. Waiters are served in the order of
 * the {@link WaiterQueue}; a job queues again after each permit, so jobs take turns.
 *
 * <p>This object's monitor guards the queue, the policy and the request state. No provider, waiter or user code runs
 * under it.
 *
 * <ul>
 *   <li>{@code requesting}: one request is with the provider. A thread that would make another sets {@code stale}
 *       instead, and whoever handles the answer asks again. So no release or change is missed.
 *   <li>{@code blocked}: the first waiter was denied, so a waiter that joins behind it causes no request.
 *   <li>{@code hasWaiters}: written before a request is made and read after a permit is released, so either the request
 *       finds the permit or the releaser finds the waiter.
 * </ul>
 */
@SuppressWarnings("ReferenceEquality") // Waiters, failures and UNLIMITED have identity.
public final class Limiter {
    private static final int MIN_LOCAL_BATCH_SIZE = 2;
    private static final int MIN_REMOTE_BATCH_SIZE = 64;
    private static final int MAX_BATCH_SIZE = 1024;
    private static final int LATENCY_SAMPLE_INTERVAL = 16;
    /** A shorter wait for a rate is its ordinary spacing. */
    private static final long MIN_HOLD_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final double NANOS_PER_SECOND = 1e9;
    private static final Executor INLINE = Trampoline::runQueued;
    private static final Permit UNCOUNTED = _ -> {};

    public final Clock clock;
    /** Whether permits come from a store, and so after a round trip. */
    public final boolean remote;

    private final boolean forKey;
    private final Executor defaultStarter;
    private final PermitProvider provider;
    private final PauseLog log;
    private final Object configLock = new Object();
    private volatile LimitConfig config;

    private final OverloadController controller;
    private final @Nullable AdaptiveLimitAlgorithm algorithm;
    private final LimiterMetrics metrics = new LimiterMetrics();
    private final WaiterQueue waiters = new WaiterQueue();
    /** The waiters of a remote limit that have not been told of a denial. */
    private final Set<PermitWaiter> undeferred = new LinkedHashSet<>();

    private final CoalescingTimer retryTimer;
    private final DeadlockDetector deadlockDetector = new DeadlockDetector();
    private boolean requesting;
    private boolean stale;
    private boolean blocked;
    private boolean hasSeenQuotas;
    private int lastGrantSize;
    private volatile boolean hasWaiters;
    private volatile @Nullable Hold providerHold;

    /**
     * Creates the limiter of a job or a shared limit, or with {@code key}, of one key.
     *
     * @param startedCount the attempts that are in flight already; see {@link #createInitialPermit}
     */
    @SuppressWarnings("NullAway") // The provider cannot call back before it has been asked.
    public Limiter(LimiterSettings settings, @Nullable String key, int startedCount) {
        clock = settings.clock();
        remote = settings.store() != null;
        forKey = key != null;
        defaultStarter = settings.startsInline() ? INLINE : clock;
        log = new PauseLog(settings.log());
        config = settings.config();
        retryTimer = new CoalescingTimer(dueNanos -> clock.scheduleAt(dueNanos, this::onRetryTimerExpired));
        controller = new OverloadController(clock, forKey, startedCount);
        algorithm = settings.config().adaptive() ? new AdaptiveLimitAlgorithm() : null;
        provider = settings.createProvider(key, () -> requestPermits(clock));
    }

    public LimitConfig getConfig() {
        return config;
    }

    /** Returns how many attempts a job should keep waiting. */
    public int getReadAhead() {
        return remote ? Math.clamp(provider.getReadAhead(), 1, MAX_BATCH_SIZE) : 1;
    }

    /** Returns the error with which the server was given up on a short time ago, or null. */
    public @Nullable Throwable findFailure() {
        Hold failure = controller.getFailure();
        return failure == null || failure.endNanos() <= clock.getNanos() ? null : failure.lastError();
    }

    /** Returns how many permits are held or awaited. */
    public synchronized int getUserCount() {
        return controller.getInFlight() + waiters.size();
    }

    public synchronized boolean isInOutage() {
        return controller.isOutage();
    }

    public boolean hasWaiters() {
        return hasWaiters;
    }

    /** Returns the error for a weight that can never be granted, or null. */
    public @Nullable IllegalArgumentException findWeightError(long weight) {
        for (RateConfig rate : config.rates()) {
            if (rate.weighted() && weight > rate.amount()) {
                return new IllegalArgumentException(
                        "a weight of " + weight + " can never fit the budget of " + rate.amount());
            }
        }
        return weight < 0 ? new IllegalArgumentException("weight must be at least 0, but was " + weight) : null;
    }

    /** Returns a permit if one is free now and nothing waits. */
    public @Nullable LimitPermit tryAcquire(long weight, RetryPolicy policy) {
        // A limiter that only backs off has nothing for its provider to count, until a quota is announced.
        boolean counts = config != LimiterSettings.UNLIMITED || hasSeenQuotas;
        Permit permit = hasWaiters ? null : counts ? provider.tryAcquire(weight) : UNCOUNTED;
        if (permit == null) {
            return null;
        }
        synchronized (this) {
            if (getDelayNanos(0, policy, false) == 0) {
                return grant(permit, weight, policy);
            }
        }
        permit.release(AttemptReport.UNUSED);
        requestPermits(defaultStarter);
        return null;
    }

    /** Returns the permit of one of the attempts that were in flight when this limiter was created. */
    public LimitPermit createInitialPermit() {
        return new LimitPermit(this, UNCOUNTED, 0, 0, AttemptReport.UNKNOWN);
    }

    /** Returns how long the retry of a failed input must wait for an outage; see {@link OverloadController#getRetryNanos}. */
    public synchronized long getRetryDelayNanos(RetryPolicy policy, InputHistory history, boolean firstFailedInput) {
        long retryNanos = controller.getRetryNanos(policy, history.failureCount(), hasWaiters, firstFailedInput);
        return retryNanos == 0 ? 0 : Math.max(0, retryNanos - clock.getNanos());
    }

    /** Queues a waiter, which may be granted or rejected before this returns. */
    public void enqueue(PermitWaiter waiter, boolean atFront) {
        Throwable rejection;
        boolean behindDenied;
        synchronized (this) {
            rejection = controller.findRejection(waiter.policy);
            controller.checkExcessiveDelay(waiter.policy);
            behindDenied = rejection == null && add(waiter, atFront);
        }
        if (rejection != null) {
            waiter.onRejected(rejection);
        } else if (!behindDenied) {
            requestPermits(defaultStarter);
        } else if (remote) {
            waiter.onDeferred(clock);
        }
    }

    /** Removes a waiter, and returns false if it has been granted or rejected already. */
    public boolean cancel(PermitWaiter waiter) {
        boolean wasFirst;
        synchronized (this) {
            wasFirst = waiters.peek() == waiter;
            if (!remove(waiter)) {
                return false;
            }
        }
        // The next waiter may be lighter.
        if (wasFirst) {
            requestPermits(defaultStarter);
        }
        return true;
    }

    public void updateConfig(UnaryOperator<LimitConfig> change) {
        // Keeps concurrent changes in one order here and in the provider.
        synchronized (configLock) {
            LimitConfig changed = change.apply(config);
            config = changed;
            provider.setConfig(changed);
        }
        rejectWaiters(waiter -> findWeightError(waiter.weight));
        requestPermits(defaultStarter);
    }

    public ProviderStatus getStatus() {
        ProviderStatus status = provider.getStatus();
        synchronized (this) {
            // A permit reaches the provider after the controller, and is not free until then.
            return new ProviderStatus(
                    Math.max(controller.getInFlight(), remote ? 0 : status.inFlight()),
                    Math.min(status.concurrencyLimit(), getLearnedConcurrency()),
                    Math.min(status.learnedRatePerSecond(), getLearnedRatePerSecond()),
                    Math.max(status.pauseNanos(), getPauseNanos()));
        }
    }

    public LimitStats getStats() {
        ProviderStatus status = getStatus();
        synchronized (this) {
            return metrics.createStats(status, waiters.size(), config, clock);
        }
    }

    /** Returns why starts are held for longer than their ordinary spacing, or null. */
    public synchronized @Nullable Hold findHold() {
        Hold hold = controller.findHold();
        return hold == null ? providerHold : hold;
    }

    boolean precedesPause(long sequence) {
        return controller.precedesPause(sequence);
    }

    @Nullable
    Sample onStart(long weight, InputHistory history) {
        metrics.onStart(history.callCount() > 0);
        if (algorithm == null) {
            return null;
        }
        synchronized (this) {
            return algorithm.onStart(clock.getNanos(), controller.getInFlight(), weight);
        }
    }

    void releaseUnused(LimitPermit permit) {
        boolean rejectsWaiters;
        synchronized (this) {
            controller.onUnused(permit.sequence);
            rejectsWaiters = controller.hasConfirmedLongDelay();
            if (algorithm != null) {
                algorithm.refund(permit.weight);
            }
        }
        if (rejectsWaiters) {
            rejectWaiters(waiter -> controller.findRejection(waiter.policy));
        }
        permit.providerPermit.release(AttemptReport.UNUSED);
        requestPermits(defaultStarter);
    }

    @Nullable
    ThrottleDecision release(LimitPermit permit, @Nullable Sample sample, AttemptResult result, boolean primary) {
        if (result.isPlainSuccess() && hasWaiters && tryPassToFirstWaiter(permit)) {
            return null;
        }
        ThrottleDecision decision = null;
        AttemptStatus status = result.getStatus(primary);
        Throwable failure;
        boolean rejectsWaiters;
        long pauseNanos = 0;
        synchronized (this) {
            Hold earlierFailure = controller.getFailure();
            controller.onRelease(permit.sequence);
            switch (result.attemptClass().kind()) {
                case SUCCESS, PERMANENT -> controller.onAnswer(permit.sequence, permit.grantNanos);
                case RETRYABLE, TIMED_OUT -> controller.onFailure(permit.sequence, result, primary);
                case THROTTLED, UNAVAILABLE ->
                    decision = primary ? controller.onThrottle(permit.sequence, result) : null;
                case ABANDONED -> {}
            }
            controller.checkExcessiveDelay(result.policy());
            failure = controller.getFailure() == earlierFailure ? null : findFailure();
            rejectsWaiters = failure != null || controller.hasConfirmedLongDelay();
            if (decision != null) {
                boolean concernsServer = failure == null && decision.history().concernsServer();
                status = concernsServer ? status : AttemptStatus.IGNORED;
                pauseNanos = concernsServer && remote
                        ? Math.min(getPauseNanos(), OverloadController.MAX_RETRY_AFTER_NANOS)
                        : 0;
                decision = failure == null || forKey ? decision : decision.withLimitFailure(failure);
                // Inputs that are throttled again may be the cause, so the next probe goes to one that never was.
                if (result.history().throttles() != null && getPauseNanos() > 0 && controller.getInFlight() == 0) {
                    waiters.promoteFirst(waiter -> !waiter.throttled);
                }
            }
            if (primary) {
                metrics.onEnd(result);
                hasSeenQuotas |=
                        result.scope() != null && !result.scope().getQuotas().isEmpty();
            }
            if (algorithm != null && sample != null) {
                // With retries the controller slows an outage, which the algorithm would take for a lower capacity or a
                // cancellation.
                boolean inOutage = status == AttemptStatus.FAILED
                        && controller.isOutage()
                        && result.policy().getAttempts() > 1;
                boolean isRetry = result.history().failureCount() > 0;
                AttemptStatus reported = inOutage ? AttemptStatus.UNUSED : status;
                algorithm.onEnd(sample, reported, isRetry, clock.getNanos(), controller.getPauseEndNanos());
            }
        }
        if (rejectsWaiters) {
            rejectWaiters(waiter -> failure == null ? controller.findRejection(waiter.policy) : failure);
        }
        permit.providerPermit.release(result.createReport(status, pauseNanos, primary));
        requestPermits(defaultStarter);
        if (result.error() != null || log.isPaused()) {
            log.update(findHold());
        }
        return decision;
    }

    /** If the provider only counts what is in flight, it need not learn that another attempt now holds the permit. */
    private boolean tryPassToFirstWaiter(LimitPermit permit) {
        PermitWaiter first;
        LimitPermit passed;
        synchronized (this) {
            first = waiters.peek();
            boolean onlyCounts = !remote
                    && algorithm == null
                    && !hasSeenQuotas
                    && config.rates().isEmpty();
            if (first == null
                    || first.weight != permit.weight
                    || !onlyCounts
                    || !controller.isHealthy()
                    || controller.getInFlight() != config.maxInFlight()
                    || log.isPaused()) {
                return false;
            }
            controller.onRelease(permit.sequence);
            controller.onAnswer(permit.sequence, permit.grantNanos);
            passed = grant(permit.providerPermit, first.weight, first.policy);
            remove(first);
        }
        first.onGranted(passed, defaultStarter);
        return true;
    }

    /** Closes the provider and returns true if nothing would be lost. */
    boolean tryEvict() {
        synchronized (this) {
            if (hasWaiters || requesting || controller.getInFlight() > 0 || getPauseNanos() > 0) {
                return false;
            }
        }
        if (findFailure() != null || !provider.isEvictable()) {
            return false;
        }
        provider.close();
        return true;
    }

    // The policy, under the lock.

    /** Returns how long the policy holds an attempt if {@code addedCount} more are in flight, or {@link Clock#NEVER}. */
    private long getDelayNanos(int addedCount, RetryPolicy policy, boolean deadlocked) {
        int inFlight = controller.getInFlight() + addedCount;
        // A store must see the waiters of a full limit, to reserve their starts before slots are free.
        if (inFlight >= config.maxInFlight() && !remote) {
            return Clock.NEVER;
        }
        if (algorithm == null && controller.isHealthy()) {
            return 0;
        }
        // No permit is released before a deadlocked waiter starts, so it may exceed what was only learned.
        long readyNanos = deadlocked ? controller.getPauseEndNanos() : controller.getReadyNanos(addedCount, policy);
        if (algorithm != null && !deadlocked) {
            readyNanos = Math.max(readyNanos, algorithm.getReadyNanos(inFlight));
        }
        return readyNanos == Clock.NEVER ? Clock.NEVER : Math.max(0, readyNanos - clock.getNanos());
    }

    private LimitPermit grant(Permit permit, long weight, RetryPolicy policy) {
        if (algorithm != null) {
            algorithm.onGrant(weight, clock.getNanos(), controller.getPauseEndNanos());
        }
        long sequence = controller.onGrant(policy);
        long grantNanos = sequence % LATENCY_SAMPLE_INTERVAL == 1 ? clock.getNanos() : AttemptReport.UNKNOWN;
        return new LimitPermit(this, permit, weight, sequence, grantNanos);
    }

    private long getPauseNanos() {
        return controller.isHealthy() ? 0 : Math.max(0, controller.getPauseEndNanos() - clock.getNanos());
    }

    private int getLearnedConcurrency() {
        return algorithm == null ? Integer.MAX_VALUE : Math.min(config.maxInFlight(), algorithm.getConcurrencyLimit());
    }

    private double getLearnedRatePerSecond() {
        return algorithm == null ? Double.POSITIVE_INFINITY : algorithm.getRatePerNano() * NANOS_PER_SECOND;
    }

    // The waiters.

    /** Asks the provider until it grants too little, answers later, or nothing waits. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void requestPermits(Executor starter) {
        while (hasWaiters) {
            PermitRequest request = beginRequest(getReadAhead());
            if (request == null) {
                break;
            }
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
                        synchronized (this) {
                            requesting = false;
                        }
                        rejectWaiters(_ -> Stages.unwrap(error));
                    } else if (handleGrant(request, grant, clock)) {
                        requestPermits(clock);
                    } else {
                        announceDenial();
                    }
                });
                return;
            }
            if (!handleGrant(request, answer.resultNow(), starter)) {
                break;
            }
        }
        announceDenial();
    }

    /** Returns a request for the first waiters, as many as the policy allows now, or null. */
    private synchronized @Nullable PermitRequest beginRequest(int readAhead) {
        stale = requesting;
        PermitWaiter first = waiters.peek();
        if (requesting || first == null) {
            return null;
        }
        long delayNanos = getDelayNanos(0, first.policy, waiters.isPromoted(first));
        if (delayNanos > 0) {
            block(delayNanos);
            return null;
        }
        int batchSize = controller.isOutage() || (algorithm != null && algorithm.spacesStarts())
                ? 1
                : Math.clamp(
                        Math.max(2 * lastGrantSize, readAhead),
                        remote ? MIN_REMOTE_BATCH_SIZE : MIN_LOCAL_BATCH_SIZE,
                        MAX_BATCH_SIZE);
        List<Long> weights = new ArrayList<>();
        for (PermitWaiter waiter : waiters.getEligible()) {
            if (weights.size() == batchSize
                    || (waiter != first && getDelayNanos(weights.size(), waiter.policy, false) > 0)) {
                break;
            }
            weights.add(waiter.weight);
        }
        requesting = true;
        return new PermitRequest(
                weights, waiters.size(), waiters.isPromoted(first), getLearnedConcurrency(), getLearnedRatePerSecond());
    }

    /** Gives the permits to the waiters that are first now, and returns whether to ask again. */
    private boolean handleGrant(PermitRequest request, PermitGrant grant, Executor starter) {
        List<Permit> permits = grant.permits();
        Map<PermitWaiter, LimitPermit> granted = new LinkedHashMap<>();
        boolean again;
        synchronized (this) {
            requesting = false;
            blocked = false;
            providerHold = null;
            lastGrantSize = permits.size();
            while (granted.size() < permits.size() && hasWaiters) {
                PermitWaiter waiter = Objects.requireNonNull(waiters.peek());
                if (waiter.weight != request.weights().get(granted.size())
                        || getDelayNanos(0, waiter.policy, waiters.isPromoted(waiter)) > 0) {
                    break;
                }
                granted.put(waiter, grant(permits.get(granted.size()), waiter.weight, waiter.policy));
                remove(waiter);
            }
            boolean denied = permits.size() < request.weights().size();
            again = stale || !denied || granted.size() < permits.size();
            if (denied && hasWaiters) {
                blockOnProvider(grant.retryDelayNanos());
            }
        }
        List<Permit> unused = permits.subList(granted.size(), permits.size());
        unused.reversed().forEach(permit -> permit.release(AttemptReport.UNUSED));
        granted.forEach((waiter, permit) -> waiter.onGranted(permit, starter));
        return again;
    }

    private void blockOnProvider(long delayNanos) {
        block(delayNanos);
        // The response to an attempt in flight may bring a refund or a new quota.
        if (delayNanos > MIN_HOLD_NANOS && delayNanos != PermitGrant.UNTIL_RELEASE && controller.getInFlight() == 0) {
            long nowNanos = clock.getNanos();
            providerHold = new Hold("a rate, budget or quota is used up", clock, nowNanos, nowNanos + delayNanos, null);
        }
    }

    private void block(long delayNanos) {
        blocked = true;
        if (delayNanos != Clock.NEVER) {
            retryTimer.scheduleNoLaterThan(clock.getNanos() + Math.min(delayNanos, Clock.MAX_DURATION_NANOS));
        }
    }

    /** Tells the waiters of a remote limit, and the log, if the first waiter has been denied. */
    private void announceDenial() {
        if (remote) {
            List<PermitWaiter> deferred;
            synchronized (this) {
                deferred = blocked ? List.copyOf(undeferred) : List.of();
                deferred.forEach(undeferred::remove);
            }
            deferred.forEach(waiter -> waiter.onDeferred(clock));
        }
        if (providerHold != null) {
            log.update(findHold());
        }
    }

    private void onRetryTimerExpired() {
        synchronized (this) {
            retryTimer.cancel();
        }
        requestPermits(clock);
    }

    /** Rejects each waiter for which there is a cause. */
    private void rejectWaiters(Function<PermitWaiter, @Nullable Throwable> getCause) {
        Map<PermitWaiter, Throwable> rejected = new LinkedHashMap<>();
        synchronized (this) {
            for (PermitWaiter waiter : waiters.stream().toList()) {
                Throwable cause = getCause.apply(waiter);
                if (cause != null) {
                    rejected.put(waiter, cause);
                    remove(waiter);
                }
            }
        }
        rejected.forEach((waiter, cause) -> clock.execute(() -> waiter.onRejected(cause)));
    }

    /** Returns whether the waiter is behind a denied one, or the limit is known to be full. */
    private boolean add(PermitWaiter waiter, boolean atFront) {
        boolean full = !remote && controller.getInFlight() >= config.maxInFlight();
        waiters.add(waiter, atFront);
        blocked |= full;
        onQueueChanged();
        if (isNested(waiter)) {
            deadlockDetector.watch(metrics.getAttemptCount(), clock, this::resolveDeadlock);
        }
        boolean behindDenied = full || (blocked && waiters.peek() != waiter);
        if (remote && !behindDenied) {
            undeferred.add(waiter);
        }
        return behindDenied;
    }

    private boolean remove(PermitWaiter waiter) {
        boolean wasQueued = waiters.remove(waiter);
        undeferred.remove(waiter);
        onQueueChanged();
        return wasQueued;
    }

    private void onQueueChanged() {
        metrics.onWaiterCountChanged(waiters.size(), clock);
        hasWaiters = waiters.size() > 0;
        if (!hasWaiters) {
            blocked = false;
            retryTimer.cancel();
            providerHold = null;
        }
    }

    /** Returns whether the waiter was created inside an attempt that holds a permit of this limiter. */
    private boolean isNested(PermitWaiter waiter) {
        return !waiter.findHolders(this).isEmpty();
    }

    /** Fails deadlocked waiters, or lets one exceed a limit that was only learned. */
    private void resolveDeadlock() {
        Set<PermitWaiter> rejected;
        synchronized (this) {
            List<PermitWaiter> nested = waiters.stream().filter(this::isNested).toList();
            long attemptCount = metrics.getAttemptCount();
            var deadlocked = deadlockDetector.findDeadlocked(nested, this, attemptCount, controller.getInFlight());
            rejected = controller.getInFlight() >= config.maxInFlight() ? deadlocked : Set.of();
            waiters.promoteFirst(waiter -> rejected.isEmpty() && deadlocked.contains(waiter));
            if (nested.size() > rejected.size()) {
                deadlockDetector.watch(attemptCount, clock, this::resolveDeadlock);
            }
        }
        rejectWaiters(waiter -> rejected.contains(waiter) ? new IllegalStateException(DeadlockDetector.MESSAGE) : null);
        requestPermits(clock);
    }
}
