package dev.inflight.planner;

import dev.inflight.simulation.ScheduleModel.StartLimiter;
import org.jspecify.annotations.Nullable;

/**
 * The quotas that delay a job's starts.
 *
 * @param estimatedWeight the mean weight that a start is charged to {@code budget}
 * @param actualWeight the mean weight that replaces the estimate when the result arrives
 */
public record Pacing(
        @Nullable RateLimit rate, @Nullable RateLimit budget, double estimatedWeight, double actualWeight) {
    public static final Pacing NONE = new Pacing(null, null, 1, 1);

    /** The common case, which is about twice as fast to simulate as a {@link QuotaModel}. */
    private static final class FixedInterval implements StartLimiter {
        private final double intervalNanos;
        private double nextStartNanos;

        FixedInterval(double intervalNanos) {
            this.intervalNanos = intervalNanos;
        }

        @Override
        public double advanceToNextStart(double readyNanos) {
            return Math.max(readyNanos, nextStartNanos);
        }

        @Override
        public void recordAttempt(double startNanos, double endNanos) {
            nextStartNanos = startNanos + intervalNanos;
        }
    }

    boolean hasQuota() {
        return rate != null || budget != null;
    }

    boolean correctsWeight() {
        return actualWeight != estimatedWeight;
    }

    /** The state for one simulated run. */
    StartLimiter createLimiter() {
        boolean hasBurst = (rate != null && rate.burst() > 1) || (budget != null && budget.burst() > estimatedWeight);
        if (!hasBurst && !correctsWeight()) {
            return new FixedInterval(Math.max(
                    rate == null ? 0 : rate.getStartIntervalNanos(1),
                    budget == null ? 0 : budget.getStartIntervalNanos(estimatedWeight)));
        }
        StartLimiter limiter =
                rate == null ? StartLimiter.UNLIMITED : new QuotaModel(rate, 1, 1, StartLimiter.UNLIMITED);
        return budget == null ? limiter : new QuotaModel(budget, estimatedWeight, actualWeight, limiter);
    }

    double getRateSeconds(int callCount) {
        return rate == null ? 0 : rate.getLastStartSeconds(callCount, 1);
    }

    /** An estimate, since a call occupies its excess weight for as long as it is in flight. */
    double getBudgetSeconds(int callCount, double meanLatencyNanos) {
        if (budget == null) {
            return 0;
        }
        double inFlightFraction = Math.min(1, meanLatencyNanos / budget.period().toNanos());
        return budget.getLastStartSeconds(
                callCount, actualWeight + inFlightFraction * Math.max(0, estimatedWeight - actualWeight));
    }
}
