package dev.inflight.planner;

import dev.inflight.simulation.ScheduleModel.StartLimiter;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * The library's rate or budget, for calls of one weight. A token bucket of size {@code burst} paces the starts, and a
 * sliding log bounds every window. {@code LibraryAgreementIT} compares it with the library.
 */
final class QuotaModel implements StartLimiter {
    /** Starts within one such fraction of the period share a log entry, which bounds the memory. */
    private static final int MAX_LOG_ENTRY_COUNT = 4096;
    /** The relative rounding error that a sum of fractional weights may have. */
    private static final double WEIGHT_TOLERANCE = 1e-9;

    private static final class LogEntry {
        final double firstNanos;
        double expiryNanos;
        double weight;

        LogEntry(double firstNanos) {
            this.firstNanos = firstNanos;
        }
    }

    /** A call in flight, whose actual weight is known at {@code endNanos}. */
    private record Correction(double endNanos, LogEntry entry) {}

    private final StartLimiter upstream;
    private final double amount;
    private final double periodNanos;
    private final double nanosPerUnit;
    private final double burst;
    private final double burstNanos;
    private final double estimatedWeight;
    private final double weightDifference;
    private final Deque<LogEntry> log = new ArrayDeque<>();
    private final Queue<Correction> corrections = new PriorityQueue<>(Comparator.comparingDouble(Correction::endNanos));
    /** The end times of the corrections to skip, since a cancelled attempt keeps its estimate. */
    private final Queue<Double> cancelledEndNanos = new PriorityQueue<>();

    private double nowNanos;
    private double paidUntilNanos;
    private double windowWeight;
    /** Refunds that the burst cannot hold, and that later starts need not wait for. */
    private double creditNanos;

    /** @param upstream another limiter that every start must pass, and that has no weight corrections */
    QuotaModel(RateLimit limit, double estimatedWeight, double actualWeight, StartLimiter upstream) {
        this.upstream = upstream;
        this.estimatedWeight = estimatedWeight;
        weightDifference = actualWeight - estimatedWeight;
        amount = (double) limit.amount();
        periodNanos = (double) limit.period().toNanos();
        nanosPerUnit = periodNanos / amount;
        burst = (double) limit.burst();
        burstNanos = Math.max(0, burst - estimatedWeight) * nanosPerUnit;
    }

    @Override
    public double advanceToNextStart(double readyNanos) {
        nowNanos = Math.max(nowNanos, upstream.advanceToNextStart(readyNanos));
        while (true) {
            double nextCorrectionNanos = applyDueCorrections();
            double startNanos = Math.max(paidUntilNanos - burstNanos - creditNanos, getWindowWaitEndNanos());
            if (startNanos <= nowNanos) {
                return nowNanos;
            }
            nowNanos = Math.min(startNanos, nextCorrectionNanos);
        }
    }

    @Override
    public void recordAttempt(double startNanos, double endNanos) {
        upstream.recordAttempt(startNanos, endNanos);
        if (startNanos - paidUntilNanos > periodNanos) {
            creditNanos = 0;
        }
        double usedCreditNanos = Math.clamp(paidUntilNanos - startNanos, 0, creditNanos);
        creditNanos -= usedCreditNanos;
        paidUntilNanos = Math.max(paidUntilNanos - usedCreditNanos, startNanos) + estimatedWeight * nanosPerUnit;
        LogEntry entry = appendToLog(startNanos, estimatedWeight);
        if (weightDifference != 0) {
            corrections.add(new Correction(endNanos, entry));
        }
    }

    @Override
    public void cancelAttempt(double endNanos) {
        if (weightDifference != 0) {
            cancelledEndNanos.add(endNanos);
        }
    }

    /** Returns the time of the next correction, or infinity. */
    private double applyDueCorrections() {
        while (!corrections.isEmpty() && corrections.element().endNanos <= nowNanos) {
            Correction correction = corrections.remove();
            if (!cancelledEndNanos.isEmpty() && cancelledEndNanos.element() <= correction.endNanos) {
                cancelledEndNanos.remove();
                continue;
            }
            if (correction.entry.expiryNanos > correction.endNanos) {
                correction.entry.weight += weightDifference;
                windowWeight += weightDifference;
            } else if (weightDifference > 0) {
                appendToLog(correction.endNanos, weightDifference);
            }
            if (weightDifference > 0) {
                paidUntilNanos = Math.max(paidUntilNanos, correction.endNanos) + weightDifference * nanosPerUnit;
            } else if (-weightDifference <= burst) {
                paidUntilNanos = Math.max(
                        Math.min(paidUntilNanos, correction.endNanos),
                        paidUntilNanos + weightDifference * nanosPerUnit);
            } else {
                creditNanos = Math.min(periodNanos, creditNanos - weightDifference * nanosPerUnit);
            }
        }
        return corrections.isEmpty() ? Double.POSITIVE_INFINITY : corrections.element().endNanos;
    }

    /** Returns 0 if the window has room for a start, and otherwise the time at which its oldest entry expires. */
    private double getWindowWaitEndNanos() {
        while (!log.isEmpty() && log.getFirst().expiryNanos <= nowNanos) {
            windowWeight -= log.removeFirst().weight;
        }
        boolean hasRoom = log.isEmpty() || windowWeight + estimatedWeight <= amount * (1 + WEIGHT_TOLERANCE);
        return hasRoom ? 0 : log.getFirst().expiryNanos;
    }

    private LogEntry appendToLog(double timeNanos, double weight) {
        if (log.isEmpty() || timeNanos - log.getLast().firstNanos > periodNanos / MAX_LOG_ENTRY_COUNT) {
            log.add(new LogEntry(timeNanos));
        }
        LogEntry entry = log.getLast();
        entry.expiryNanos = timeNanos + periodNanos;
        entry.weight += weight;
        windowWeight += weight;
        return entry;
    }
}
