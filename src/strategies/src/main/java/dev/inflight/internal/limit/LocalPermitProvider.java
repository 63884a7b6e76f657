package dev.inflight.internal.limit;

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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A limit's concurrency, rates, budgets and announced quotas in memory, guarded by this object's monitor. While only the
 * number in flight applies, it reads no clock.
 */
public final class LocalPermitProvider implements PermitProvider {
    private final Clock clock;
    private final QuotaTracker quotas = new QuotaTracker();
    private List<RateWindow> windows = List.of();
    private int maxInFlight;
    /** The end of a pause that another user of this provider has reported, or 0. */
    private long pauseEndNanos;

    public LocalPermitProvider(LimitConfig config, Clock clock) {
        this.clock = clock;
        setConfig(config);
    }

    @Override
    public synchronized @Nullable Permit tryAcquire(long weight) {
        long nowNanos = getNanosIfNeeded();
        return getDelayNanos(weight, false, nowNanos) == 0 ? grant(weight, nowNanos) : null;
    }

    @Override
    public synchronized CompletableFuture<PermitGrant> acquire(PermitRequest request) {
        List<Permit> permits = new ArrayList<>(request.weights().size());
        long nowNanos = getNanosIfNeeded();
        long delayNanos = 0;
        for (long weight : request.weights()) {
            delayNanos = getDelayNanos(weight, permits.isEmpty() && request.mayExceedLearnedLimit(), nowNanos);
            if (delayNanos > 0) {
                break;
            }
            permits.add(grant(weight, nowNanos));
        }
        return CompletableFuture.completedFuture(new PermitGrant(permits, delayNanos));
    }

    @Override
    public synchronized void setConfig(LimitConfig config) {
        maxInFlight = config.maxInFlight();
        List<RateWindow> unmatched = new ArrayList<>(windows);
        windows =
                config.rates().stream().map(rate -> takeWindow(unmatched, rate)).toList();
    }

    @Override
    public synchronized ProviderStatus getStatus() {
        long pauseNanos = pauseEndNanos == 0 ? 0 : Math.max(0, pauseEndNanos - clock.getNanos());
        return new ProviderStatus(quotas.getInFlightCount(), maxInFlight, Double.POSITIVE_INFINITY, pauseNanos);
    }

    @Override
    public synchronized boolean isEvictable() {
        long nowNanos = clock.getNanos();
        return quotas.getInFlightCount() == 0
                && pauseEndNanos <= nowNanos
                && quotas.isEvictable(nowNanos)
                && windows.stream().allMatch(window -> window.isEvictable(nowNanos));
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

    private long getNanosIfNeeded() {
        return windows.isEmpty() && quotas.isEmpty() && pauseEndNanos == 0 ? AttemptReport.UNKNOWN : clock.getNanos();
    }

    private long getDelayNanos(long weight, boolean deadlocked, long nowNanos) {
        boolean full = quotas.getInFlightCount() >= maxInFlight;
        if (full || nowNanos == AttemptReport.UNKNOWN) {
            return full ? PermitGrant.UNTIL_RELEASE : 0;
        }
        long readyNanos = Math.max(pauseEndNanos, quotas.getReadyNanos(weight, deadlocked));
        for (RateWindow window : windows) {
            readyNanos = Math.max(readyNanos, window.getReadyNanos(weight, nowNanos));
        }
        return readyNanos == Clock.NEVER ? PermitGrant.UNTIL_RELEASE : Math.max(0, readyNanos - nowNanos);
    }

    private Permit grant(long weight, long nowNanos) {
        for (RateWindow window : windows) {
            window.onGrant(weight, nowNanos);
        }
        return new LocalPermit(quotas.onGrant(weight, nowNanos));
    }

    private final class LocalPermit implements Permit {
        private final QuotaTracker.Grant grant;
        private final List<RateWindow> chargedWindows = windows;
        private final List<RateWindow.LogEntry> logEntries = new ArrayList<>();

        LocalPermit(QuotaTracker.Grant grant) {
            this.grant = grant;
        }

        @Override
        public void markStarted() {
            for (RateWindow window : chargedWindows) {
                synchronized (LocalPermitProvider.this) {
                    logEntries.add(window.onStart(grant.weight(), grant.nanos(), clock.getNanos()));
                }
            }
        }

        @Override
        public void release(AttemptReport report) {
            synchronized (LocalPermitProvider.this) {
                quotas.onRelease(grant.weight(), report.status());
                if (report.pauseNanos() > 0) {
                    pauseEndNanos = Math.max(pauseEndNanos, clock.getNanos() + report.pauseNanos());
                }
                if (report.status() == AttemptStatus.UNUSED) {
                    chargedWindows.forEach(window -> window.refund(grant.weight()));
                } else if (!chargedWindows.isEmpty() || !report.quotas().isEmpty() || !quotas.isEmpty()) {
                    applyResponse(report, clock.getNanos());
                }
            }
        }

        private void applyResponse(AttemptReport report, long nowNanos) {
            quotas.onResponse(grant, report, nowNanos);
            for (int index = 0; index < logEntries.size(); index++) {
                RateWindow window = chargedWindows.get(index);
                window.onRelease(report.status());
                if (report.actualWeight() != AttemptReport.UNKNOWN) {
                    window.correctWeight(logEntries.get(index), grant.weight(), report.actualWeight(), nowNanos);
                }
            }
        }
    }
}
