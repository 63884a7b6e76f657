package dev.inflight.internal.quota;

import static dev.inflight.internal.concurrent.Clock.MAX_CATCH_UP_NANOS;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.RateConfig;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/**
 * One rate or budget. Two rules apply: pacing spreads the starts evenly, and a log of recent starts keeps every window of
 * the period within the amount, whatever the pacing lets through. Its provider's lock guards it.
 */
public final class RateWindow {
    // The period is half a percent longer than configured, since calls reach the server with uneven delays.
    private static final int PERIOD_MARGIN_DIVISOR = 200;
    private static final long MAX_PERIOD_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int MAX_LOG_ENTRIES = 4096;

    // Throttling under an even rate suggests a server that allows no burst at all. Each gap then gets a margin, as a
    // share of the spacing, which successes wear down; once it reaches the minimum, lateness is made up for again.
    private static final double GAP_MARGIN_PER_THROTTLE = 0.025;
    private static final double GAP_MARGIN_PER_SUCCESS = 0.0002;
    private static final double MIN_GAP_MARGIN = -0.2;
    private static final double MAX_GAP_MARGIN = 0.1;
    private static final long MAX_GAP_MARGIN_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** Starts that were close together, counted as if all were the last. */
    public static final class LogEntry {
        private final long firstNanos;
        private long lastNanos;
        private long cost;
        private boolean expired;

        private LogEntry(long firstNanos) {
            this.firstNanos = firstNanos;
        }
    }

    private final Deque<LogEntry> log = new ArrayDeque<>(1);
    private RateConfig config;
    private final long periodNanos;
    private double nanosPerUnit;
    /** In the log, or granted and not yet started. */
    private long usedUnits;
    /** Refunds that the burst cannot hold, and that later starts need not wait for. */
    private double creditUnits;

    private long paidUntilNanos;
    private long lastDueNanos = -Clock.MAX_DURATION_NANOS;
    private long lastStartNanos = -Clock.MAX_DURATION_NANOS;
    private long maxCost;
    private double gapMargin = MIN_GAP_MARGIN;

    public RateWindow(RateConfig config) {
        this.config = config;
        periodNanos =
                config.periodNanos() + Math.min(config.periodNanos() / PERIOD_MARGIN_DIVISOR, MAX_PERIOD_MARGIN_NANOS);
        nanosPerUnit = getNanosPerUnit();
    }

    public RateConfig getConfig() {
        return config;
    }

    /** Changes the amount and the burst for the same period. */
    public void setConfig(RateConfig changed, long nowNanos) {
        double owedUnits = Math.max(0, paidUntilNanos - nowNanos) / nanosPerUnit;
        config = changed;
        nanosPerUnit = getNanosPerUnit();
        paidUntilNanos = nowNanos + (long) Math.min(owedUnits * nanosPerUnit, (double) periodNanos);
    }

    /** Returns the earliest time for a start of this weight. If that is still to come, it is to be asked again then. */
    public long getReadyNanos(long weight, long nowNanos) {
        removeExpiredEntries(nowNanos);
        long cost = config.getCost(weight);
        long creditNanos = Math.round(creditUnits * nanosPerUnit);
        long readyNanos = Math.max(
                paidUntilNanos - toNanos(Math.max(0, config.burst() - cost)) - creditNanos,
                getWindowReadyNanos(cost, nowNanos));
        if (gapMargin > MIN_GAP_MARGIN) {
            double marginNanos = Math.clamp(gapMargin * nanosPerUnit, 0, (double) MAX_GAP_MARGIN_NANOS);
            readyNanos = Math.max(readyNanos, lastStartNanos + (long) (nanosPerUnit + marginNanos));
        }
        if (readyNanos > nowNanos) {
            lastDueNanos = readyNanos;
        }
        return readyNanos;
    }

    public void onGrant(long weight, long nowNanos) {
        long cost = config.getCost(weight);
        maxCost = Math.max(maxCost, cost);
        if (nowNanos - paidUntilNanos > periodNanos) {
            creditUnits = 0;
        }
        if (creditUnits > 0) {
            double creditUsed = Math.clamp((paidUntilNanos - nowNanos) / nanosPerUnit, 0, creditUnits);
            creditUnits -= creditUsed;
            paidUntilNanos -= Math.round(creditUsed * nanosPerUnit);
        }
        // Time in which someone waited, for the timer or for the log, is made up. Idle time is not.
        boolean waited = nowNanos - lastDueNanos <= MAX_CATCH_UP_NANOS;
        long catchUpNanos = waited ? Math.max(MAX_CATCH_UP_NANOS, toNanos(maxCost)) : 0;
        paidUntilNanos = Math.max(paidUntilNanos, nowNanos - catchUpNanos) + toNanos(cost);
        usedUnits += cost;
        lastStartNanos = nowNanos;
        if (waited) {
            lastDueNanos = Math.max(lastDueNanos, Math.min(paidUntilNanos, nowNanos));
        }
    }

    /** Logs a start after its operation has been called, as any earlier time could let the next window in too soon. */
    public LogEntry onStart(long weight, long grantNanos, long nowNanos) {
        long cost = config.getCost(weight);
        if (nowNanos - grantNanos > MAX_CATCH_UP_NANOS) {
            // The permit waited for another one or for a thread, and the next start must not follow at once.
            paidUntilNanos = Math.max(paidUntilNanos, nowNanos + toNanos(cost));
        }
        lastStartNanos = nowNanos;
        return addToLog(cost, nowNanos);
    }

    /** Undoes a grant that led to no start. */
    public void refund(long weight) {
        usedUnits -= config.getCost(weight);
        paidUntilNanos -= toNanos(config.getCost(weight));
        lastStartNanos -= (long) nanosPerUnit;
    }

    /** Charges a start its actual weight instead of its estimate. */
    public void correctWeight(LogEntry entry, long estimatedWeight, long actualWeight, long nowNanos) {
        long difference = config.getCost(Math.min(actualWeight, config.amount())) - config.getCost(estimatedWeight);
        if (!entry.expired) {
            entry.cost += difference;
            usedUnits += difference;
        } else if (difference > 0) {
            addToLog(difference, nowNanos);
            usedUnits += difference;
        }
        if (difference > 0) {
            paidUntilNanos = Math.max(paidUntilNanos, nowNanos) + toNanos(difference);
        } else if (-difference <= config.burst()) {
            paidUntilNanos = Math.max(Math.min(paidUntilNanos, nowNanos), paidUntilNanos - toNanos(-difference));
        } else {
            creditUnits += Math.min((double) -difference, config.amount() - creditUnits);
        }
    }

    public void onRelease(AttemptStatus status) {
        if (status == AttemptStatus.THROTTLED && isEvenRate() && nanosPerUnit >= MAX_CATCH_UP_NANOS) {
            gapMargin = Math.min(MAX_GAP_MARGIN, Math.max(0, gapMargin) + GAP_MARGIN_PER_THROTTLE);
        } else if (status == AttemptStatus.SUCCEEDED && gapMargin > MIN_GAP_MARGIN) {
            gapMargin -= GAP_MARGIN_PER_SUCCESS;
        }
    }

    /** Returns whether a new window would let no more start. Even spacing implies the bound on each window. */
    public boolean isEvictable(long nowNanos) {
        removeExpiredEntries(nowNanos);
        return nowNanos >= paidUntilNanos + MAX_CATCH_UP_NANOS && (log.isEmpty() || isEvenRate());
    }

    private boolean isEvenRate() {
        return !config.weighted() && config.burst() == 1;
    }

    private LogEntry addToLog(long cost, long nowNanos) {
        if (log.isEmpty() || nowNanos - log.getLast().firstNanos > periodNanos / MAX_LOG_ENTRIES) {
            log.add(new LogEntry(nowNanos));
        }
        LogEntry entry = log.getLast();
        entry.lastNanos = nowNanos;
        entry.cost += cost;
        return entry;
    }

    private void removeExpiredEntries(long nowNanos) {
        while (!log.isEmpty() && log.getFirst().lastNanos + periodNanos <= nowNanos) {
            LogEntry entry = log.removeFirst();
            entry.expired = true;
            usedUnits -= entry.cost;
        }
    }

    private long getWindowReadyNanos(long cost, long nowNanos) {
        long excess = cost - (config.amount() - usedUnits);
        if (excess <= 0) {
            return 0;
        }
        for (LogEntry entry : log) {
            excess -= entry.cost;
            if (excess <= 0) {
                return entry.lastNanos + periodNanos;
            }
        }
        return nowNanos + periodNanos;
    }

    private double getNanosPerUnit() {
        // Starts that share an entry leave the log late. The pacing allows for that, or they would bunch up behind it.
        long latenessNanos = config.amount() > MAX_LOG_ENTRIES ? periodNanos / MAX_LOG_ENTRIES : 0;
        return (double) (periodNanos + latenessNanos) / config.amount();
    }

    private long toNanos(long units) {
        return (long) Math.ceil(units * nanosPerUnit);
    }
}
