package dev.inflight.redis;

import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.ProviderStatus;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One client of a limit in Redis. It has at most one {@link Exchange} outstanding, which carries everything that has
 * happened since the previous one together with the waiters' request, and renews the lease. A failed exchange is repeated
 * unchanged, and the script recognizes it by its sequence number.
 *
 * <p>This object's monitor guards all state. Exchanges start on the store's timer thread, so a release and the request
 * that follows it share one. Answers are completed outside the monitor.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "ReferenceEquality", "UnnecessaryLambda", "ArrayRecordComponent"})
final class RedisPermitProvider implements PermitProvider {
    private static final long NEVER = Long.MAX_VALUE;
    private static final long REPORT_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long RESERVE_REPORT_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long RETRY_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MAX_PAUSE_JITTER_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final Runnable NO_ACTION = () -> {};

    private record Acquisition(PermitRequest request, CompletableFuture<PermitGrant> answer, long deadlineNanos) {}

    private record Exchange(
            String[] arguments,
            LimitConfig config,
            UsageReport.LogTime logTime,
            @Nullable Acquisition acquisition) {}

    private final StoreSession session;
    private final StoreSettings settings;
    private final String key;
    private final String clientId;
    private final Runnable onAvailable;
    private LimitConfig config;

    // Both include the reserve. A permit is pending from its grant until its start.
    private final UsageReport.Units held = new UsageReport.Units();
    private final UsageReport.Units pending = new UsageReport.Units();
    private final PermitReserve reserve = new PermitReserve();
    private UsageReport report = new UsageReport();
    private long reportDueNanos = NEVER;

    private @Nullable Acquisition acquisition;
    private int deniedCount;
    private boolean woken;

    private @Nullable Exchange exchange;
    private CompletableFuture<?> transmission = CompletableFuture.completedFuture(null);
    private boolean transmitting;
    private long sequence;
    private ScriptReply lastReply = ScriptReply.NONE;
    private long lastReplySequence;
    private long lastReplyNanos;
    private long lastTransmissionNanos;
    private long unansweredSinceNanos = NEVER;
    private @Nullable Throwable lastError;
    private @Nullable FallbackLimit fallback;

    private @Nullable Future<?> timer;
    private long timerDueNanos = NEVER;
    private boolean registered;
    private long pauseEndNanos;
    private volatile int pauseCount;
    private volatile long leaseEndNanos;

    RedisPermitProvider(StoreSession session, String key, LimitConfig config, Runnable onAvailable) {
        this.session = session;
        this.key = key;
        this.config = config;
        this.onAvailable = onAvailable;
        settings = session.getSettings();
        clientId = session.createClientId();
    }

    @Override
    public synchronized @Nullable Permit tryAcquire(long weight) {
        return weight == 1 && tryTakeFromReserve(1) ? new RedisPermit(weight) : null;
    }

    @Override
    public synchronized CompletableFuture<PermitGrant> acquire(PermitRequest request) {
        long nowNanos = session.getNanos();
        // Registers before it checks, so that a concurrent close() either is seen or sees this provider.
        register();
        if (session.isClosed()) {
            return CompletableFuture.failedFuture(createClosedError());
        }
        PermitGrant grant = isFallbackDue(nowNanos) ? acquireFromFallback(request) : acquireFromReserve(request);
        if (grant != null) {
            return CompletableFuture.completedFuture(grant);
        }
        acquisition = new Acquisition(request, new CompletableFuture<>(), nowNanos + settings.timeoutNanos());
        updateTimer(nowNanos);
        return acquisition.answer();
    }

    @Override
    public synchronized void setConfig(LimitConfig changed) {
        config = changed;
        returnReserve();
        requestReport(0);
    }

    @Override
    public synchronized ProviderStatus getStatus() {
        return new ProviderStatus(
                (int) held.count - reserve.getSize(),
                Math.min(config.maxInFlight(), lastReply.concurrencyLimit()),
                Double.POSITIVE_INFINITY,
                Math.max(0, pauseEndNanos - session.getNanos()));
    }

    /** A report that is still due is sent after the eviction too, since the timer refers to this provider. */
    @Override
    public synchronized boolean isEvictable() {
        return held.count == reserve.getSize() && fallback == null;
    }

    /** Handles Redis's message that permits are free or a pause has begun. */
    synchronized void wake() {
        woken = true;
        requestReport(0);
    }

    /** Fails the waiters, and returns the future of the last report. */
    CompletableFuture<?> shutDown() {
        Runnable action;
        CompletableFuture<?> outstanding;
        synchronized (this) {
            action = failAcquisition(createClosedError());
            outstanding = transmission;
        }
        action.run();
        onAvailable.run();
        return outstanding.thenCompose(_ -> session.runScript(key, createFinalArguments()));
    }

    private synchronized String[] createFinalArguments() {
        returnReserve();
        deniedCount = 0;
        return createExchange(held.count == 0, session.getNanos()).arguments();
    }

    private void onTimerExpired() {
        boolean asksAgain;
        synchronized (this) {
            timerDueNanos = NEVER;
            asksAgain = deniedCount > 0
                    && acquisition == null
                    && exchange == null
                    && (woken || session.getNanos() >= getRenewalNanos());
            if (asksAgain) {
                // The library does not report cancelled waiters. If any remain, it calls acquire.
                deniedCount = 0;
                reportDueNanos = 0;
            }
        }
        if (asksAgain) {
            onAvailable.run();
        }
        advance().run();
    }

    /** Does whatever is due, and returns what is left to do outside the monitor. */
    private synchronized Runnable advance() {
        long nowNanos = session.getNanos();
        if (session.isClosed()) {
            return NO_ACTION;
        }
        if (nowNanos >= reserve.getExpiryNanos()) {
            returnReserve();
        }
        Runnable action = NO_ACTION;
        if (acquisition != null && nowNanos >= getTimeoutNanos(acquisition)) {
            action = settings.fallbackProcessCount() > 0
                    ? completeAcquisition(acquisition, acquireFromFallback(acquisition.request()))
                    : failAcquisition(createTimeoutError());
        } else if (!transmitting && nowNanos >= getTransmissionNanos()) {
            if (exchange == null) {
                exchange = createExchange(false, nowNanos);
            }
            action = prepareTransmission(exchange, nowNanos);
        }
        updateTimer(nowNanos);
        return action;
    }

    private Exchange createExchange(boolean leaving, long nowNanos) {
        PermitRequest request = acquisition == null ? null : acquisition.request();
        if (request != null) {
            returnReserve();
        }
        long replyAgeNanos = nowNanos - lastReplyNanos;
        boolean expectsState = replyAgeNanos < settings.leaseNanos() || held.count > 0;
        String[] arguments = new ScriptRequest(clientId, ++sequence, settings.leaseNanos())
                .addLastReply(lastReply, lastReplySequence, expectsState, replyAgeNanos)
                .addConfig(config, lastReply, replyAgeNanos)
                .addUsage(held, pending, report, nowNanos)
                .addDemand(
                        request == null ? deniedCount : request.waiterCount(),
                        reserve.getSize(),
                        config.adaptive() || session.isClosed() ? 0 : reserve.getShortfall(nowNanos),
                        leaving)
                .addPermitRequest(request)
                .toArguments();
        Exchange created = new Exchange(arguments, config, report.logTime, acquisition);
        report = new UsageReport();
        reportDueNanos = NEVER;
        woken = woken && request == null && deniedCount > 0;
        return created;
    }

    private Runnable prepareTransmission(Exchange sent, long nowNanos) {
        CompletableFuture<Boolean> finished = new CompletableFuture<>();
        transmission = finished;
        transmitting = true;
        lastTransmissionNanos = nowNanos;
        unansweredSinceNanos = Math.min(unansweredSinceNanos, nowNanos);
        return () -> session.runScript(key, sent.arguments()).whenComplete((values, error) -> {
            (error == null ? onReply(sent, values) : onError(ScriptConnection.unwrap(error))).run();
            finished.complete(true);
            synchronized (this) {
                updateTimer(session.getNanos());
            }
        });
    }

    private synchronized Runnable onReply(Exchange sent, List<Long> values) {
        long nowNanos = session.getNanos();
        if (ScriptReply.isUnknownFormat(values)) {
            return onError(
                    session.createError("holds " + key + " in a format that needs a later inflight-redis", null));
        }
        ScriptReply reply = ScriptReply.parse(values, sent.config().rates());
        transmitting = false;
        exchange = null;
        lastError = null;
        fallback = null;
        unansweredSinceNanos = NEVER;
        lastReply = reply;
        lastReplySequence = sequence;
        lastReplyNanos = lastTransmissionNanos;
        leaseEndNanos = lastTransmissionNanos + settings.leaseNanos();
        sent.logTime().micros = reply.nowMicros();
        if (reply.pauseNanos() > 0) {
            beginPause(nowNanos + reply.pauseNanos(), nowNanos);
        }
        addGranted(reply.reserveCount(), 1);
        reserve.refill(reply.reserveCount(), nowNanos);
        if (!reply.allowsReserve() || nowNanos < pauseEndNanos) {
            returnReserve();
        }
        Acquisition asked = sent.acquisition();
        if (asked != null) {
            List<Long> weights = asked.request().weights().subList(0, reply.grantCount());
            weights.forEach(weight -> addGranted(1, weight));
            if (asked == acquisition) {
                reserve.recordDemand(Collections.frequency(weights, 1L), nowNanos);
                return completeAcquisition(
                        asked, new PermitGrant(createPermits(weights), getRetryDelayNanos(reply, nowNanos)));
            }
            weights.forEach(weight -> returnUnused(1, weight));
            requestReport(0);
        }
        PermitGrant grant = acquisition == null ? null : acquireFromReserve(acquisition.request());
        return acquisition == null || grant == null ? NO_ACTION : completeAcquisition(acquisition, grant);
    }

    private synchronized Runnable onError(Throwable error) {
        transmitting = false;
        lastError = error;
        RedisLimitException permanentError = toPermanentError(error);
        boolean isUnneeded = acquisition == null && held.count == 0 && fallback == null;
        if (isUnneeded && session.getNanos() - unansweredSinceNanos > settings.timeoutNanos() + settings.leaseNanos()) {
            // The lease has ended, and the script counts what was pending as started.
            exchange = null;
            deniedCount = 0;
            reportDueNanos = NEVER;
            unansweredSinceNanos = NEVER;
        }
        if (acquisition == null && deniedCount > 0) {
            // Waiters ask again, since only a request can time out.
            return onAvailable;
        }
        return permanentError == null ? NO_ACTION : failAcquisition(permanentError);
    }

    private @Nullable RedisLimitException toPermanentError(Throwable error) {
        // Lettuce has subclasses for the error replies that are temporary, such as LOADING.
        Throwable cause = error.getCause();
        if (error instanceof RedisConnectionException
                && cause != null
                && cause.getClass() == RedisCommandExecutionException.class
                && lastReplySequence == 0) {
            return session.createError("refused the connection: " + cause.getMessage(), error);
        }
        return error instanceof RedisLimitException limitError ? limitError : null;
    }

    private long getRetryDelayNanos(ScriptReply reply, long nowNanos) {
        if (reply.retryDelayNanos() == PermitGrant.UNTIL_RELEASE) {
            return PermitGrant.UNTIL_RELEASE;
        }
        // The next request is to arrive on time, except that processes do not all resume at once after a pause.
        long jitterNanos =
                ThreadLocalRandom.current().nextLong(1 + Math.min(reply.pauseNanos() / 10, MAX_PAUSE_JITTER_NANOS));
        return Math.max(0, reply.retryDelayNanos() - (nowNanos - lastTransmissionNanos)) + jitterNanos;
    }

    private Runnable completeAcquisition(Acquisition completed, PermitGrant grant) {
        int grantCount = grant.permits().size();
        acquisition = null;
        deniedCount = grantCount < completed.request().weights().size()
                ? completed.request().waiterCount() - grantCount
                : 0;
        return () -> completed.answer().complete(grant);
    }

    private Runnable failAcquisition(RedisLimitException error) {
        Acquisition failed = acquisition;
        acquisition = null;
        return failed == null ? NO_ACTION : () -> failed.answer().completeExceptionally(error);
    }

    private RedisLimitException createTimeoutError() {
        return session.createError(
                "did not answer for " + key + " within the timeout of "
                        + TimeUnit.NANOSECONDS.toMillis(settings.timeoutNanos()) + " ms"
                        + (lastError == null ? "" : ": " + lastError),
                lastError);
    }

    private RedisLimitException createClosedError() {
        return session.createError("cannot be used, because the RedisLimitStore is closed", null);
    }

    private boolean isFallbackDue(long nowNanos) {
        return fallback != null
                || (settings.fallbackProcessCount() > 0 && nowNanos - unansweredSinceNanos >= settings.timeoutNanos());
    }

    private PermitGrant acquireFromFallback(PermitRequest request) {
        if (fallback == null) {
            fallback = new FallbackLimit(config, settings.fallbackProcessCount());
        }
        deniedCount = request.waiterCount();
        return fallback.acquire(request, config, held.count, weight -> {
            addGranted(1, weight);
            return new RedisPermit(weight);
        });
    }

    private @Nullable PermitGrant acquireFromReserve(PermitRequest request) {
        List<Long> weights = request.weights();
        boolean covered = reserve.getSize() >= weights.size()
                && weights.stream().allMatch(weight -> weight == 1)
                && tryTakeFromReserve(weights.size());
        return covered ? new PermitGrant(createPermits(weights), 0) : null;
    }

    private boolean tryTakeFromReserve(int count) {
        if (reserve.getSize() < count || !reserve.tryTake(count, session.getNanos())) {
            return false;
        }
        if (reserve.needsRefill() && exchange == null) {
            requestReport(0);
        }
        return true;
    }

    private List<Permit> createPermits(List<Long> weights) {
        List<Permit> permits = new ArrayList<>(weights.size());
        weights.forEach(weight -> permits.add(new RedisPermit(weight)));
        return permits;
    }

    private void addGranted(long count, long weight) {
        held.add(count, weight);
        pending.add(count, weight);
    }

    private void returnUnused(long count, long weight) {
        addGranted(-count, weight);
        report.unused.add(count, weight);
    }

    private void returnReserve() {
        int count = reserve.drain();
        if (count > 0) {
            returnUnused(count, 1);
            reportDueNanos = 0;
        }
    }

    private synchronized void beginPause(long endNanos, long nowNanos) {
        if (pauseEndNanos <= nowNanos) {
            pauseCount++;
        }
        pauseEndNanos = Math.max(pauseEndNanos, endNanos);
    }

    /** A delay lets one report carry many events. It reads no clock while a report is due anyway. */
    private void requestReport(long delayNanos) {
        if (reportDueNanos == NEVER || (delayNanos == 0 && reportDueNanos != 0)) {
            long nowNanos = session.getNanos();
            reportDueNanos = delayNanos == 0 ? 0 : nowNanos + delayNanos;
            updateTimer(nowNanos);
        }
    }

    private long getReportDelayNanos() {
        return reserve.getSize() > 0 ? RESERVE_REPORT_DELAY_NANOS : REPORT_DELAY_NANOS;
    }

    private long getRenewalNanos() {
        return lastTransmissionNanos + settings.getRenewalIntervalNanos();
    }

    private long getTimeoutNanos(Acquisition waiting) {
        boolean fallsBackEarlier = settings.fallbackProcessCount() > 0 && unansweredSinceNanos != NEVER;
        return fallsBackEarlier ? unansweredSinceNanos + settings.timeoutNanos() : waiting.deadlineNanos();
    }

    private long getTransmissionNanos() {
        if (exchange != null) {
            long backoffNanos = (lastTransmissionNanos - unansweredSinceNanos) / 4;
            return lastTransmissionNanos
                    + Math.clamp(backoffNanos, RETRY_DELAY_NANOS, settings.getRenewalIntervalNanos());
        }
        if (acquisition != null || (woken && deniedCount > 0)) {
            return 0;
        }
        return Math.min(reportDueNanos, held.count > 0 || deniedCount > 0 ? getRenewalNanos() : NEVER);
    }

    private void updateTimer(long nowNanos) {
        long dueNanos = acquisition == null ? NEVER : getTimeoutNanos(acquisition);
        if (!transmitting) {
            dueNanos = Math.min(dueNanos, getTransmissionNanos());
            dueNanos = Math.min(dueNanos, reserve.getSize() > 0 ? reserve.getExpiryNanos() : NEVER);
        }
        if (dueNanos < timerDueNanos) {
            register();
            if (timer != null) {
                timer.cancel(false);
            }
            timerDueNanos = dueNanos;
            timer = session.schedule(this::onTimerExpired, dueNanos - nowNanos);
        } else if (dueNanos == NEVER && !transmitting && registered) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerDueNanos = NEVER;
            registered = false;
            session.unregister(clientId);
        }
    }

    private void register() {
        if (!registered) {
            registered = true;
            session.register(clientId, this);
        }
    }

    private synchronized UsageReport.LogTime onStart(RedisPermit permit) {
        if (permit.logTime == null) {
            permit.logTime = report.logTime;
            pending.add(-1, permit.weight);
            if (!config.rates().isEmpty()) {
                requestReport(getReportDelayNanos());
            }
        }
        return permit.logTime;
    }

    private synchronized boolean mayReusePermit() {
        return held.count <= lastReply.reusableCount()
                && config.rates().isEmpty()
                && !woken
                && !session.isClosed()
                && session.getNanos() - unansweredSinceNanos < RETRY_DELAY_NANOS;
    }

    private synchronized void onRelease(RedisPermit permit, AttemptReport result) {
        if (result.status() == AttemptStatus.UNUSED && permit.logTime == null) {
            returnUnused(1, permit.weight);
        } else {
            report.addCompletion(permit.weight, onStart(permit), result);
            held.add(-1, permit.weight);
        }
        boolean pauses = result.status() == AttemptStatus.THROTTLED && result.pauseNanos() > 0;
        if (pauses) {
            long nowNanos = session.getNanos();
            beginPause(nowNanos + result.pauseNanos(), nowNanos);
            report.pauseEndNanos = Math.max(report.pauseEndNanos, nowNanos + result.pauseNanos());
        }
        boolean stopsReserve = pauses || !result.quotas().isEmpty();
        if (stopsReserve) {
            returnReserve();
            updateTimer(session.getNanos());
        }
        requestReport(pauses || (lastReply.contended() && deniedCount == 0) ? 0 : getReportDelayNanos());
    }

    private final class RedisPermit implements Permit {
        private final long weight;
        private final int pauseCountAtGrant = pauseCount;
        /** Null until the start. */
        private UsageReport.@Nullable LogTime logTime;

        RedisPermit(long weight) {
            this.weight = weight;
        }

        @Override
        public boolean isRevoked() {
            return pauseCountAtGrant != pauseCount || session.getNanos() >= leaseEndNanos;
        }

        @Override
        public void markStarted() {
            onStart(this);
        }

        @Override
        public void release(AttemptReport result) {
            onRelease(this, result);
        }
    }
}
