package dev.inflight.internal.limit;

import dev.inflight.internal.adaptive.AdaptiveLimitAlgorithm;
import dev.inflight.internal.adaptive.LimitAlgorithm;
import dev.inflight.internal.adaptive.Sample;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.quota.QuotaTracker;
import dev.inflight.internal.quota.RateWindow;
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
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A limit's concurrency, rates, budgets, announced quotas, backoff and adaptive state in memory, guarded by this object's monitor. While
 * only the number in flight applies, it is {@code unconstrained} and reads no clock.
 */
public final class LocalPermitProvider implements PermitProvider {
    private static final RateWindow[] NO_WINDOWS = {};
    private static final RateWindow.LogEntry[] NO_ENTRIES = {};
    private static final double NANOS_PER_SECOND = 1e9;

    private final Clock clock;
    private final ThrottleBackoff backoff = new ThrottleBackoff();
    private final @Nullable LimitAlgorithm algorithm;
    private final QuotaTracker quotas = new QuotaTracker();
    private RateWindow[] windows = NO_WINDOWS;
    private int maxInFlight;
    private int inFlight;

    // The algorithm's spacing counts from the latest grant.
    private long lastGrantNanos = -Clock.MAX_DURATION_NANOS;
    private long lastGrantWeight;

    // Copies for reading without the lock.
    private volatile boolean unconstrained;
    private volatile int epoch;

    public LocalPermitProvider(LimitConfig config, Clock clock) {
        this.clock = clock;
        algorithm = config.adaptive() ? new AdaptiveLimitAlgorithm() : null;
        setConfig(config);
    }

    @Override
    public synchronized @Nullable Permit tryAcquire(long weight) {
        if (inFlight >= maxInFlight) {
            return null;
        }
        if (unconstrained) {
            return grantUnconstrained(weight);
        }
        long nowNanos = clock.getNanos();
        return getReadyNanos(weight, false, nowNanos) <= nowNanos ? grant(weight, nowNanos) : null;
    }

    /** Grants a permit that uses no rate, as for an attempt that started before this provider existed. */
    public synchronized Permit acquireUnconditionally() {
        return grantUnconstrained(0);
    }

    private Permit grantUnconstrained(long weight) {
        quotas.onGrant(weight, AttemptReport.UNKNOWN);
        LocalPermit permit = new LocalPermit(weight, AttemptReport.UNKNOWN, NO_WINDOWS);
        inFlight++;
        return permit;
    }

    @Override
    public synchronized CompletableFuture<PermitGrant> acquire(PermitRequest request) {
        List<Permit> permits = new ArrayList<>(request.weights().size());
        long nowNanos = unconstrained ? 0 : clock.getNanos();
        long retryDelayNanos = PermitGrant.UNTIL_RELEASE;
        for (long weight : request.weights()) {
            if (inFlight >= maxInFlight) {
                break;
            }
            long readyNanos = unconstrained
                    ? 0
                    : getReadyNanos(weight, permits.isEmpty() && request.mayExceedLearnedLimit(), nowNanos);
            if (readyNanos > nowNanos) {
                retryDelayNanos = readyNanos == Clock.NEVER ? PermitGrant.UNTIL_RELEASE : readyNanos - nowNanos;
                break;
            }
            permits.add(unconstrained ? grantUnconstrained(weight) : grant(weight, nowNanos));
        }
        return CompletableFuture.completedFuture(new PermitGrant(permits, retryDelayNanos));
    }

    @Override
    public synchronized void setConfig(LimitConfig config) {
        maxInFlight = config.maxInFlight();
        List<RateWindow> unmatched = new ArrayList<>(Arrays.asList(windows));
        windows = config.rates().isEmpty()
                ? NO_WINDOWS
                : new RateWindow[config.rates().size()];
        Arrays.setAll(windows, index -> takeWindow(unmatched, config.rates().get(index)));
        publishState();
    }

    @Override
    public synchronized ProviderStatus getStatus() {
        return new ProviderStatus(
                inFlight,
                algorithm == null ? maxInFlight : Math.min(maxInFlight, algorithm.getConcurrencyLimit()),
                algorithm == null ? Double.POSITIVE_INFINITY : algorithm.getRatePerNano() * NANOS_PER_SECOND,
                backoff.isIdle() ? 0 : Math.max(0, backoff.getPauseEndNanos() - clock.getNanos()));
    }

    @Override
    public synchronized boolean isEvictable() {
        long nowNanos = clock.getNanos();
        for (RateWindow window : windows) {
            if (!window.isEvictable(nowNanos)) {
                return false;
            }
        }
        return inFlight == 0 && backoff.getPauseEndNanos() <= nowNanos && quotas.isEvictable(nowNanos);
    }

    /** Returns the window that has the rate's period, so that what it has used stays used, or a new one. */
    private RateWindow takeWindow(List<RateWindow> candidates, RateConfig rate) {
        for (RateWindow window : candidates) {
            RateConfig current = window.getConfig();
            if (current.periodNanos() == rate.periodNanos() && current.weighted() == rate.weighted()) {
                candidates.remove(window);
                if (!current.equals(rate)) {
                    window.setConfig(rate, clock.getNanos());
                }
                return window;
            }
        }
        return new RateWindow(rate);
    }

    private long getReadyNanos(long weight, boolean mayExceedLearnedLimit, long nowNanos) {
        long readyNanos = mayExceedLearnedLimit ? backoff.getPauseEndNanos() : backoff.getReadyNanos(inFlight);
        if (algorithm != null) {
            if (inFlight >= algorithm.getConcurrencyLimit() && !mayExceedLearnedLimit) {
                return Clock.NEVER;
            }
            readyNanos = Math.max(readyNanos, lastGrantNanos + algorithm.getSpacingNanos(lastGrantWeight));
        }
        for (RateWindow window : windows) {
            readyNanos = Math.max(readyNanos, window.getReadyNanos(weight, nowNanos));
        }
        return Math.max(readyNanos, quotas.getReadyNanos(weight, mayExceedLearnedLimit));
    }

    private Permit grant(long weight, long nowNanos) {
        quotas.onGrant(weight, nowNanos);
        LocalPermit permit = new LocalPermit(weight, nowNanos, windows);
        inFlight++;
        backoff.onGrant(inFlight, nowNanos);
        for (RateWindow window : windows) {
            window.onGrant(weight, nowNanos);
        }
        if (algorithm != null) {
            long spacingNanos = algorithm.getSpacingNanos(lastGrantWeight);
            long dueNanos = Math.max(lastGrantNanos + spacingNanos, backoff.getPauseEndNanos());
            boolean catchesUp = spacingNanos > 0 && nowNanos - dueNanos <= RateWindow.MAX_CATCH_UP_NANOS;
            lastGrantNanos = catchesUp ? dueNanos : nowNanos;
            lastGrantWeight = weight;
        }
        return permit;
    }

    private synchronized void onStart(LocalPermit permit) {
        long nowNanos = clock.getNanos();
        permit.startNanos = nowNanos;
        permit.logEntries = new RateWindow.LogEntry[permit.chargedWindows.length];
        for (int index = 0; index < permit.logEntries.length; index++) {
            permit.logEntries[index] = permit.chargedWindows[index].onStart(permit.weight, permit.grantNanos, nowNanos);
        }
        if (algorithm != null) {
            permit.sample = algorithm.onStart(nowNanos, inFlight, permit.weight);
        }
    }

    private synchronized void onRelease(LocalPermit permit, AttemptReport report) {
        inFlight--;
        AttemptStatus status = report.status();
        boolean overloaded = status == AttemptStatus.THROTTLED || status == AttemptStatus.TIMED_OUT;
        quotas.onRelease(permit.weight, status);
        if (unconstrained && !overloaded && report.quotas().isEmpty()) {
            return;
        }
        long nowNanos = clock.getNanos();
        if (status == AttemptStatus.UNUSED) {
            refund(permit);
        } else if (!report.quotas().isEmpty() || !quotas.isEmpty()) {
            long grantNanos = permit.grantNanos == AttemptReport.UNKNOWN ? nowNanos : permit.grantNanos;
            quotas.onResponse(
                    new QuotaTracker.Grant(grantNanos, permit.weight, permit.grantedCount, permit.grantedWeight),
                    report,
                    nowNanos);
        }
        for (int index = 0; index < permit.logEntries.length; index++) {
            RateWindow window = permit.chargedWindows[index];
            window.onRelease(status);
            if (report.actualWeight() != AttemptReport.UNKNOWN) {
                window.correctWeight(permit.logEntries[index], permit.weight, report.actualWeight(), nowNanos);
            }
        }
        boolean measuresTimeout = status == AttemptStatus.TIMED_OUT
                && report.latencyNanos() == AttemptReport.UNKNOWN
                && permit.startNanos != AttemptReport.UNKNOWN;
        backoff.onRelease(
                permit.startEpoch,
                measuresTimeout
                        ? new AttemptReport(status, nowNanos - permit.startNanos, 0, AttemptReport.UNKNOWN, List.of())
                        : report,
                inFlight,
                nowNanos);
        if (algorithm != null && permit.sample != null) {
            algorithm.onEnd(permit.sample, status, nowNanos, backoff.getPauseEndNanos());
        }
        publishState();
    }

    private void refund(LocalPermit permit) {
        for (RateWindow window : permit.chargedWindows) {
            window.refund(permit.weight);
        }
        if (algorithm != null) {
            lastGrantNanos -= algorithm.getSpacingNanos(permit.weight);
        }
    }

    private void publishState() {
        boolean nowUnconstrained = algorithm == null
                && windows.length == 0
                && quotas.isEmpty()
                && backoff.isIdle()
                && inFlight <= maxInFlight;
        if (unconstrained != nowUnconstrained) {
            unconstrained = nowUnconstrained;
        }
        if (epoch != backoff.getEpoch()) {
            epoch = backoff.getEpoch();
        }
    }

    private final class LocalPermit implements Permit {
        private final int startEpoch = backoff.getEpoch();
        private final long grantedCount = quotas.getGrantedCount();
        private final long grantedWeight = quotas.getGrantedWeight();
        private final long weight;
        /** Unknown for a permit that was granted while the provider was unconstrained. */
        private final long grantNanos;

        private final RateWindow[] chargedWindows;
        private long startNanos = AttemptReport.UNKNOWN;
        private RateWindow.LogEntry[] logEntries = NO_ENTRIES;
        private @Nullable Sample sample;

        LocalPermit(long weight, long grantNanos, RateWindow[] chargedWindows) {
            this.weight = weight;
            this.grantNanos = grantNanos;
            this.chargedWindows = chargedWindows;
        }

        @Override
        public boolean isRevoked() {
            return startEpoch != epoch;
        }

        @Override
        public void markStarted() {
            if (grantNanos != AttemptReport.UNKNOWN) {
                onStart(this);
            }
        }

        @Override
        public boolean isReusable() {
            return unconstrained && grantNanos == AttemptReport.UNKNOWN;
        }

        @Override
        public void release(AttemptReport report) {
            onRelease(this, report);
        }
    }
}
