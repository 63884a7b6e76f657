package dev.inflight.redis;

import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.LimitStore;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.ProviderStatus;
import dev.inflight.spi.RateConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One client of a limit in Redis. It answers at once, from the {@link Slots} and the {@link StartSchedule} that it holds,
 * and exchanges with Redis in the background. One {@link Exchange} at a time carries what has happened since the previous
 * one together with the waiters' demand, and renews the lease.
 *
 * <p>Each permit also needs one from a {@code local} provider with the same configuration. That spaces starts which have
 * become late, enforces announced quotas, and is the whole limit during a fallback.
 *
 * <p>This object's monitor guards all state. Exchanges start on the store's timer thread, and {@code onAvailable} runs
 * outside the monitor.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class RedisPermitProvider implements PermitProvider {
    private static final long NEVER = Long.MAX_VALUE;
    /** More is requested this long, and one and a half round trips, before the reservations end. */
    private static final long MIN_LEAD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    /** Reservations cover at most this many lead times of demand. */
    private static final int LOOKAHEAD_LEAD_COUNT = 4;

    private static final int MIN_READ_AHEAD = 16;
    private static final int MAX_READ_AHEAD = 1024;
    /** Lets announcements and weight corrections wait for an exchange that is needed anyway. */
    private static final long REPORT_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** Waiters that the local provider delays for longer need nothing from Redis yet. */
    private static final long MAX_LOCAL_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final double ADAPTIVE_HEADROOM = 1.1;
    private static final PermitRequest NO_REQUEST = createRequest(1, false);

    /** What the latest request said, for reading its reply. */
    private record Sent(List<RateConfig> rates, List<Long> weights, long allowedDelayMicros, int slotDemand) {}

    private final StoreSession session;
    private final StoreSettings settings;
    private final String key;
    private final boolean perKey;
    private final String clientId;
    private final Runnable onAvailable;
    private final PermitProvider local;
    private final RedisClock clock = new RedisClock();
    private final Slots slots = new Slots();
    private final StartSchedule schedule;
    private final QuotaRelay quotas = new QuotaRelay();
    private LimitConfig config;
    private boolean fallingBack;

    private PermitRequest lastRequest = NO_REQUEST;
    private List<Long> waiters = List.of();
    /** The library does not report cancelled waiters. They are gone at this time, unless it calls {@link #acquire}. */
    private long waitersExpiryNanos = NEVER;

    private @Nullable CompletableFuture<PermitGrant> firstAnswer;
    private boolean delayedLocally;
    private long surplusSinceNanos = NEVER;
    private long reportDueNanos = NEVER;
    private long nextRequestNanos;
    private long adaptiveDueNanos;
    private @Nullable RedisLimitException failure;
    private long failureExpiryNanos;

    private @Nullable Exchange exchange;
    private Sent sent = new Sent(List.of(), List.of(), 0, 0);
    private CompletableFuture<?> attempt = CompletableFuture.completedFuture(null);
    private long sequence;
    private ScriptReply lastReply = ScriptReply.NONE;
    private long lastReplySequence;
    private long lastRenewalNanos;
    private long leaseEndNanos;
    private long blockedUntilNanos;
    private long pauseEndNanos;
    private long unreportedPauseEndNanos;
    private int pauseCount;

    private @Nullable Future<?> timer;
    private long timerDueNanos = NEVER;
    private volatile int readAhead;

    RedisPermitProvider(StoreSession session, String key, boolean perKey, LimitConfig config, Runnable onAvailable) {
        this.perKey = perKey;
        this.session = session;
        this.key = key;
        this.config = config;
        this.onAvailable = onAvailable;
        settings = session.getSettings();
        clientId = session.createClientId();
        local = LimitStore.inMemory().createProvider(key, null, getLocalConfig(), () -> {});
        schedule = new StartSchedule(clock, session.getNanos());
        schedule.setConfig(config);
        updateReadAhead(session.getNanos());
    }

    @Override
    public synchronized @Nullable Permit tryAcquire(long weight) {
        long nowNanos = session.getNanos();
        if (session.isClosed() || getReadyNanos(weight, false, nowNanos) > nowNanos) {
            return null;
        }
        Permit localPermit = local.tryAcquire(weight);
        Permit permit = localPermit == null ? null : new RedisPermit(localPermit, weight, nowNanos);
        updateTimer(nowNanos);
        return permit;
    }

    @Override
    public synchronized CompletableFuture<PermitGrant> acquire(PermitRequest request) {
        long nowNanos = session.getNanos();
        // Registers before it checks, so that a concurrent close() either is seen or sees this provider.
        session.register(clientId, this);
        RedisLimitException error = nowNanos < failureExpiryNanos ? failure : null;
        failure = null;
        if (session.isClosed()) {
            error = session.createError("cannot be used, because the RedisLimitStore is closed", null);
        }
        if (error != null) {
            updateTimer(nowNanos);
            return CompletableFuture.failedFuture(error);
        }
        if (exchange != null && waiters.isEmpty() && !settings.hasFallback()) {
            exchange.restartTimeout();
        }
        setFallingBack(fallingBack || session.isFallbackDue());
        lastRequest = request;
        waitersExpiryNanos = NEVER;
        boolean isFirstRequest = perKey && sequence == 0 && !fallingBack;
        PermitGrant grant = grantPermits(request, nowNanos);
        updateTimer(nowNanos);
        if (isFirstRequest) {
            // After a denial, a job would give this waiter's slot to the next key.
            firstAnswer = new CompletableFuture<>();
            return firstAnswer;
        }
        return CompletableFuture.completedFuture(grant);
    }

    @Override
    public int getReadAhead() {
        return readAhead;
    }

    @Override
    public synchronized void setConfig(LimitConfig changed) {
        config = changed;
        local.setConfig(getLocalConfig());
        schedule.setConfig(changed);
        nextRequestNanos = 0;
        requestReport(0);
    }

    @Override
    public synchronized ProviderStatus getStatus() {
        return new ProviderStatus(
                slots.getInFlight(),
                Math.min(config.maxInFlight(), lastReply.concurrencyLimit()),
                Double.POSITIVE_INFINITY,
                Math.max(0, pauseEndNanos - session.getNanos()));
    }

    /** A report that is still due is sent after the eviction too, since the timer refers to this provider. */
    @Override
    public synchronized boolean isEvictable() {
        return slots.getInFlight() == 0 && (!fallingBack || local.isEvictable());
    }

    /** Makes an exchange due by {@code dueNanos}. Redis's message that slots or a pause have changed asks for one now. */
    synchronized void requestReport(long dueNanos) {
        reportDueNanos = Math.min(reportDueNanos, dueNanos);
        updateTimer(session.getNanos());
    }

    /** Fails the waiters, and returns the future of the last report. */
    CompletableFuture<?> shutDown() {
        CompletableFuture<?> outstanding;
        synchronized (this) {
            outstanding = attempt;
        }
        notifyWaiters();
        return outstanding.thenCompose(_ -> createFinalExchange().send());
    }

    private synchronized Exchange createFinalExchange() {
        waiters = List.of();
        return createExchange(slots.getInFlight() == 0, session.getNanos());
    }

    private PermitGrant grantPermits(PermitRequest request, long nowNanos) {
        List<Permit> permits = new ArrayList<>();
        long delayNanos = 0;
        delayedLocally = false;
        for (long weight : request.weights()) {
            boolean mayExceedLearnedLimit = permits.isEmpty() && request.mayExceedLearnedLimit();
            long readyNanos = getReadyNanos(weight, mayExceedLearnedLimit, nowNanos);
            if (readyNanos > nowNanos) {
                delayNanos = readyNanos == NEVER ? PermitGrant.UNTIL_RELEASE : readyNanos - nowNanos;
                break;
            }
            PermitGrant localGrant =
                    local.acquire(createRequest(weight, mayExceedLearnedLimit)).join();
            if (localGrant.permits().isEmpty()) {
                delayNanos = localGrant.retryDelayNanos();
                delayedLocally = true;
                break;
            }
            permits.add(new RedisPermit(localGrant.permits().getFirst(), weight, nowNanos));
        }
        waiters = delayedLocally && delayNanos > MAX_LOCAL_DELAY_NANOS && !fallingBack
                ? List.of()
                : request.weights().subList(permits.size(), request.weights().size());
        return new PermitGrant(permits, delayNanos);
    }

    /** Returns when Redis's part of the limit allows a start, or {@link #NEVER} if it needs a release or a reply. */
    private long getReadyNanos(long weight, boolean mayExceedLearnedLimit, long nowNanos) {
        if (nowNanos < pauseEndNanos || fallingBack) {
            return pauseEndNanos;
        }
        refundExpired(nowNanos);
        if (!isInContact(nowNanos)
                || nowNanos < blockedUntilNanos
                || (needsSlots() && slots.getFreeCount(nowNanos) == 0)) {
            return NEVER;
        }
        double maxInFlight = ADAPTIVE_HEADROOM * lastReply.meanConcurrency();
        if (maxInFlight > 0 && slots.getInFlight() >= maxInFlight && !mayExceedLearnedLimit) {
            reportDueNanos = Math.min(reportDueNanos, nowNanos + REPORT_DELAY_NANOS);
            return NEVER;
        }
        long dueNanos = schedule.getDueNanos(weight);
        return Math.max(
                adaptiveDueNanos, dueNanos == NEVER && nextRequestNanos > nowNanos ? nextRequestNanos : dueNanos);
    }

    private boolean isInContact(long nowNanos) {
        return nowNanos < leaseEndNanos && (exchange == null || !exchange.isOverdue(getLookaheadNanos(), nowNanos));
    }

    /** Without a limit on calls in flight, a reservation is all that a start needs. */
    private boolean needsSlots() {
        return !schedule.hasRates() || Math.min(config.maxInFlight(), lastReply.concurrencyLimit()) < Integer.MAX_VALUE;
    }

    private void refundExpired(long nowNanos) {
        if (schedule.refundExpired(!waiters.isEmpty(), nowNanos)) {
            reportDueNanos = Math.min(reportDueNanos, nowNanos + REPORT_DELAY_NANOS);
        }
    }

    private long getOwnLeadNanos() {
        return MIN_LEAD_NANOS + getRoundTripNanos() * 3 / 2;
    }

    private long getRoundTripNanos() {
        return clock.isKnown()
                ? clock.getRoundTripNanos()
                : session.getConnection().getMinRoundTripNanos();
    }

    private long getLookaheadNanos() {
        return LOOKAHEAD_LEAD_COUNT * Math.max(getOwnLeadNanos(), lastReply.leadNanos());
    }

    /** Returns for how many waiters to hold reservations, beyond those for which a slot is free. */
    private int getLookaheadCount(long nowNanos) {
        return needsSlots() ? slots.getExpectedReleaseCount(getLookaheadNanos(), nowNanos) : readAhead;
    }

    private void updateReadAhead(long nowNanos) {
        double count = Math.max(MIN_READ_AHEAD, schedule.getMaxStartCount(getLookaheadNanos()));
        if (needsSlots()) {
            long slotCount = Math.min(config.maxInFlight(), Math.max(4 * MIN_READ_AHEAD, 2L * slots.getHeldCount()));
            count = Math.min(count, (double) slotCount + (schedule.hasRates() ? getLookaheadCount(nowNanos) : 0));
        }
        readAhead = (int) Math.min(count, MAX_READ_AHEAD);
    }

    /** Reservations are refilled when half are used, so that one exchange serves several waiters. */
    private boolean needsReservations(long nowNanos) {
        int freeCount = needsSlots() ? slots.getFreeCount(nowNanos) : 0;
        int minCount =
                Math.min(waiters.size(), freeCount + Math.ceilDiv(Math.min(readAhead, getLookaheadCount(nowNanos)), 2));
        return schedule.hasRates() && schedule.countCovered(waiters) < minCount;
    }

    private long getExchangeDueNanos(long nowNanos) {
        boolean hasSurplus = (needsSlots() && slots.getHeldCount() > slots.getInFlight() + waiters.size())
                || (waiters.isEmpty() && !schedule.isEmpty());
        surplusSinceNanos = hasSurplus ? Math.min(surplusSinceNanos, nowNanos) : NEVER;
        // The next call often follows a release in a moment.
        long dueNanos = Math.min(reportDueNanos, hasSurplus ? surplusSinceNanos + getOwnLeadNanos() / 2 : NEVER);
        if (slots.getInFlight() > 0 || !waiters.isEmpty()) {
            dueNanos = Math.min(dueNanos, lastRenewalNanos + settings.getRenewalIntervalNanos());
        }
        if (needsSlots()) {
            dueNanos = Math.min(dueNanos, slots.getReturnNanos());
        }
        if (!waiters.isEmpty() && waitersExpiryNanos == NEVER) {
            if (nowNanos >= leaseEndNanos || (needsSlots() && slots.needsMore(waiters.size(), nowNanos))) {
                dueNanos = Math.min(dueNanos, blockedUntilNanos);
            } else if (needsReservations(nowNanos)) {
                dueNanos = Math.min(dueNanos, Math.max(blockedUntilNanos, nextRequestNanos));
            }
        }
        return dueNanos;
    }

    private void updateTimer(long nowNanos) {
        long dueNanos = Math.min(
                waitersExpiryNanos, exchange == null ? getExchangeDueNanos(nowNanos) : exchange.getCheckNanos());
        if (dueNanos < timerDueNanos || dueNanos == NEVER) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerDueNanos = dueNanos;
            if (dueNanos == NEVER) {
                session.unregister(clientId);
            } else {
                session.register(clientId, this);
                timer = session.getTimer().schedule(this::onTimerExpired, dueNanos - nowNanos, TimeUnit.NANOSECONDS);
            }
        }
    }

    private void onTimerExpired() {
        if (isRequestDue()) {
            // Waiters may have joined behind the first since the library last asked.
            onAvailable.run();
        }
        if (advance()) {
            notifyWaiters();
        }
    }

    private synchronized boolean isRequestDue() {
        long nowNanos = session.getNanos();
        return exchange == null && !waiters.isEmpty() && nowNanos >= getExchangeDueNanos(nowNanos);
    }

    /** Does whatever is due, and returns whether the waiters have timed out. */
    private synchronized boolean advance() {
        long nowNanos = session.getNanos();
        timerDueNanos = NEVER;
        if (session.isClosed()) {
            return false;
        }
        if (nowNanos >= waitersExpiryNanos) {
            waiters = List.of();
            waitersExpiryNanos = NEVER;
        }
        if (exchange == null && nowNanos >= getExchangeDueNanos(nowNanos)) {
            exchange = createExchange(false, nowNanos);
        }
        boolean timedOut = false;
        if (exchange != null) {
            if (exchange.advance(nowNanos)) {
                // A failed connection completes the attempt at once, and the callback must not run under this monitor.
                attempt = exchange.send().whenCompleteAsync(this::onAttemptEnded, session.getTimer());
            }
            timedOut = !waiters.isEmpty() && !fallingBack && (exchange.isTimedOut() || session.isFallbackDue());
            if (timedOut && settings.hasFallback()) {
                session.beginFallback();
                setFallingBack(true);
            } else if (timedOut) {
                failWaiters(exchange.createTimeoutError(), nowNanos);
            }
        }
        updateTimer(nowNanos);
        return timedOut;
    }

    private Exchange createExchange(boolean leaving, long nowNanos) {
        refundExpired(nowNanos);
        if (waiters.isEmpty()) {
            schedule.refundAll();
        }
        boolean active = nowNanos < leaseEndNanos || slots.getInFlight() > 0;
        if (nowNanos >= leaseEndNanos) {
            slots.forfeit();
        }
        slots.returnSurplus(waiters.size(), nowNanos);
        int coveredCount = schedule.countCovered(waiters);
        boolean reserves = schedule.hasRates() && (nowNanos >= nextRequestNanos || coveredCount == 0);
        long uncertaintyNanos = clock.isKnown() ? clock.getUncertaintyNanos() : getRoundTripNanos();
        long allowedDelayNanos = Math.min(schedule.getAllowedDelayNanos(nowNanos), settings.leaseNanos());
        sent = new Sent(
                config.rates(),
                reserves ? waiters.subList(coveredCount, waiters.size()) : List.of(),
                ScriptRequest.toMicros(uncertaintyNanos + allowedDelayNanos),
                slots.getDemand(waiters.size()));
        ScriptRequest request = new ScriptRequest(clientId, ++sequence, settings.leaseNanos(), leaving)
                .addLastReply(lastReply, lastReplySequence, active)
                .addConfig(config, lastReply, nowNanos - lastRenewalNanos)
                .addTiming(
                        Math.min(uncertaintyNanos, session.getConnection().getMinRoundTripNanos()),
                        getRoundTripNanos(),
                        getOwnLeadNanos(),
                        sent.allowedDelayMicros())
                .addSlots(slots.getInFlight(), slots.getHeldCount(), sent.slotDemand())
                .addServerLoad(lastRequest, unreportedPauseEndNanos - nowNanos);
        schedule.addAdjustmentsTo(request);
        request.addAnnouncements(quotas.drainUnreported(), nowNanos)
                .addWaiters(sent.weights(), getLookaheadCount(nowNanos) - coveredCount);
        reportDueNanos = NEVER;
        surplusSinceNanos = NEVER;
        unreportedPauseEndNanos = 0;
        return new Exchange(session, key, request.toArguments(), nowNanos);
    }

    private void onAttemptEnded(ScriptConnection.@Nullable Response response, @Nullable Throwable error) {
        boolean hasWaiters;
        synchronized (this) {
            long nowNanos = session.getNanos();
            hasWaiters = !waiters.isEmpty();
            if (response != null) {
                onReply(response, nowNanos);
            } else if (exchange != null && error != null) {
                onError(exchange, error, nowNanos);
            }
            waitersExpiryNanos = waiters.isEmpty() ? NEVER : Math.min(waitersExpiryNanos, nowNanos + getOwnLeadNanos());
            updateTimer(nowNanos);
        }
        if (hasWaiters) {
            notifyWaiters();
        }
    }

    private void notifyWaiters() {
        CompletableFuture<PermitGrant> answer;
        synchronized (this) {
            answer = firstAnswer;
            firstAnswer = null;
        }
        onAvailable.run();
        if (answer != null) {
            // The library asks again at once, because onAvailable ran during this request.
            answer.complete(new PermitGrant(List.of(), 0));
        }
    }

    private void onReply(ScriptConnection.Response response, long nowNanos) {
        ScriptReply reply = ScriptReply.parse(response.values(), sent.rates());
        exchange = null;
        setFallingBack(false);
        session.onReply(reply);
        clock.update(reply.nowMicros(), response.sentNanos(), response.receivedNanos());
        lastReply = reply;
        lastReplySequence = sequence;
        lastRenewalNanos = response.sentNanos();
        leaseEndNanos = response.sentNanos() + settings.leaseNanos();
        nextRequestNanos =
                sent.weights().isEmpty() ? nextRequestNanos : clock.getEarliestNanos(reply.nextRequestMicros());
        slots.update(reply, sent.slotDemand(), clock.getLatestNanos(reply.turnEndMicros()));
        for (int index = 0; index < reply.startMicros().size(); index++) {
            long startMicros = reply.startMicros().get(index);
            schedule.add(sent.weights().get(index), startMicros, startMicros + sent.allowedDelayMicros());
        }
        boolean blocked = reply.blockedUntilMicros() > reply.nowMicros();
        blockedUntilNanos = blocked ? clock.getLatestNanos(reply.blockedUntilMicros()) : 0;
        if (reply.pauseEndMicros() > reply.nowMicros()) {
            beginPause(clock.getLatestNanos(reply.pauseEndMicros()), nowNanos);
        }
        if (blocked && !schedule.isEmpty()) {
            schedule.refundAll();
            reportDueNanos = 0;
        }
        quotas.updateShare(reply);
        if (!delayedLocally) {
            quotas.relayTo(local, reply, slots.getInFlight() == 0, nowNanos);
        }
        updateReadAhead(nowNanos);
    }

    private void onError(Exchange failed, Throwable error, long nowNanos) {
        RedisLimitException permanentError = failed.onError(error);
        if (permanentError != null) {
            failWaiters(permanentError, nowNanos);
        } else if (fallingBack) {
            session.beginFallback();
        }
        if (waiters.isEmpty() && slots.getInFlight() == 0 && failed.isObsolete(nowNanos)) {
            // The lease has ended, and the script counts what was reserved as started.
            exchange = null;
            reportDueNanos = NEVER;
            slots.forfeit();
        }
    }

    /** The library is to call {@link #acquire} next. If its waiters were cancelled, later ones are not affected. */
    private void failWaiters(RedisLimitException error, long nowNanos) {
        if (!waiters.isEmpty()) {
            failure = error;
            failureExpiryNanos = nowNanos + settings.getRenewalIntervalNanos();
            waiters = List.of();
        }
    }

    private void beginPause(long endNanos, long nowNanos) {
        pauseCount += pauseEndNanos <= nowNanos ? 1 : 0;
        pauseEndNanos = Math.max(pauseEndNanos, endNanos);
        blockedUntilNanos = Math.max(blockedUntilNanos, pauseEndNanos);
    }

    private void setFallingBack(boolean fallsBack) {
        if (fallingBack != fallsBack) {
            fallingBack = fallsBack;
            local.setConfig(getLocalConfig());
        }
    }

    private LimitConfig getLocalConfig() {
        int divisor = fallingBack ? settings.fallbackProcessCount() : 1;
        List<RateConfig> rates = config.rates().stream()
                .map(rate -> new RateConfig(
                        Math.max(1, rate.amount() / divisor),
                        rate.periodNanos(),
                        Math.max(1, rate.burst() / divisor),
                        rate.weighted()))
                .toList();
        return new LimitConfig(Math.max(1, config.maxInFlight() / divisor), rates, false);
    }

    private static PermitRequest createRequest(long weight, boolean mayExceedLearnedLimit) {
        return new PermitRequest(
                List.of(weight), 1, mayExceedLearnedLimit, Integer.MAX_VALUE, Double.POSITIVE_INFINITY);
    }

    private final class RedisPermit implements Permit {
        private final int pauseCountAtGrant = pauseCount;
        private final Permit localPermit;
        private final StartSchedule.Start start;
        private final long grantNanos;
        private boolean started;

        RedisPermit(Permit localPermit, long weight, long nowNanos) {
            this.localPermit = localPermit;
            grantNanos = nowNanos;
            slots.take();
            start = schedule.take(weight);
            if (lastReply.meanRatePerSecond() > 0) {
                double spacingNanos = weight * 1e9 / (ADAPTIVE_HEADROOM * lastReply.meanRatePerSecond());
                adaptiveDueNanos = Math.max(adaptiveDueNanos, nowNanos - MIN_LEAD_NANOS) + (long) spacingNanos;
            }
        }

        @Override
        public boolean isRevoked() {
            synchronized (RedisPermitProvider.this) {
                long nowNanos = session.getNanos();
                return pauseCountAtGrant != pauseCount
                        || (!fallingBack && (nowNanos >= leaseEndNanos || start.isExpired(nowNanos)));
            }
        }

        @Override
        public void markStarted() {
            synchronized (RedisPermitProvider.this) {
                long nowNanos = session.getNanos();
                started = true;
                localPermit.markStarted();
                start.log(nowNanos);
                // Otherwise the log is safe as it is, and the start is reported with the next request.
                if (fallingBack || start.isExpired(nowNanos)) {
                    requestReport(0);
                }
            }
        }

        @Override
        public void release(AttemptReport report) {
            synchronized (RedisPermitProvider.this) {
                long nowNanos = session.getNanos();
                boolean hasNews = !report.quotas().isEmpty();
                if (!started && report.status() == AttemptStatus.UNUSED) {
                    start.refund(nowNanos);
                    hasNews = schedule.hasRates();
                } else {
                    if (!started) {
                        markStarted();
                    }
                    slots.recordCall(nowNanos - grantNanos);
                }
                if (report.actualWeight() != AttemptReport.UNKNOWN && start.correctWeight(report.actualWeight())) {
                    hasNews = true;
                }
                slots.release();
                localPermit.release(quotas.onResponse(report, nowNanos));
                if (report.pauseNanos() > 0) {
                    unreportedPauseEndNanos = Math.max(unreportedPauseEndNanos, nowNanos + report.pauseNanos());
                    beginPause(unreportedPauseEndNanos, nowNanos);
                }
                requestReport(report.pauseNanos() > 0 ? 0 : hasNews ? nowNanos + REPORT_DELAY_NANOS : NEVER);
            }
        }
    }
}
