package dev.inflight.redis;

import dev.inflight.redis.Reservations.Reservation;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.RateConfig;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The start times that Redis has reserved for a provider's waiters under its rates and budgets.
 *
 * <p>A reservation expires after an allowed delay. Until its start is reported, it occupies the window for that much
 * longer, so the delay is kept at twice what starts have recently needed. The provider's lock guards it.
 */
final class StartSchedule {
    private static final long INITIAL_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long MIN_ALLOWED_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long MAX_BASE_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int PERIOD_DELAY_DIVISOR = 80;
    private static final double DELAY_DECAY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Reservations starts = new Reservations();
    private final Reservations weights = new Reservations();
    private final RedisClock clock;
    private List<RateConfig> rates = List.of();
    private boolean weighted;
    private long recentDelayNanos = INITIAL_DELAY_NANOS;
    private long delayUpdateNanos;
    private long firstExpiryNanos = Long.MAX_VALUE;
    private double meanWeight = 1;

    StartSchedule(RedisClock clock, long nowNanos) {
        this.clock = clock;
        delayUpdateNanos = nowNanos;
    }

    void setConfig(LimitConfig config) {
        refundAll();
        rates = config.rates();
        weighted = rates.stream().anyMatch(RateConfig::weighted);
    }

    boolean hasRates() {
        return !rates.isEmpty();
    }

    boolean isEmpty() {
        return starts.getTotalCost() == 0 && weights.getTotalCost() == 0;
    }

    /** Returns when a start of this weight is due, or {@link Long#MAX_VALUE} if it is not reserved. */
    long getDueNanos(long weight) {
        return hasRates() ? Math.max(starts.getDueNanos(1), weights.getDueNanos(getCost(weight))) : 0;
    }

    /** Returns how many of the first waiters the reservations cover. */
    int countCovered(List<Long> waiterWeights) {
        int count = (int) Math.min(waiterWeights.size(), starts.getTotalCost());
        double remainingWeight = weights.getTotalCost();
        for (int index = 0; weighted && index < count; index++) {
            remainingWeight -= waiterWeights.get(index);
            if (remainingWeight < 0) {
                return index;
            }
        }
        return count;
    }

    /** Returns the most starts that the rates allow in a time span. */
    double getMaxStartCount(long spanNanos) {
        double count = Double.POSITIVE_INFINITY;
        for (RateConfig rate : rates) {
            double cost = Math.max((double) rate.burst(), (double) rate.amount() * spanNanos / rate.periodNanos());
            count = Math.min(count, rate.weighted() ? cost / meanWeight : cost);
        }
        return count;
    }

    /** Returns how long a reservation is to stay valid after it is due. */
    long getAllowedDelayNanos(long nowNanos) {
        long periodNanos =
                rates.stream().mapToLong(RateConfig::periodNanos).min().orElse(0);
        long baseNanos = Math.clamp(periodNanos / PERIOD_DELAY_DIVISOR, MIN_ALLOWED_DELAY_NANOS, MAX_BASE_DELAY_NANOS);
        return Math.max(baseNanos, 2 * getRecentDelayNanos(nowNanos));
    }

    void add(long weight, long startMicros, long deadlineMicros) {
        long dueNanos = clock.getLatestNanos(startMicros);
        long expiryNanos = clock.getEarliestNanos(deadlineMicros);
        starts.add(new Reservation(1, dueNanos, expiryNanos, deadlineMicros));
        weights.add(new Reservation(getCost(weight), dueNanos, expiryNanos, deadlineMicros));
        firstExpiryNanos = Math.min(firstExpiryNanos, expiryNanos);
        meanWeight += (weight - meanWeight) / 16;
    }

    /** Takes the reservations of a start. Without any, as in the local fallback, the start is charged when it is reported. */
    Start take(long weight) {
        return new Start(getCost(weight), starts.take(1), weights.take(getCost(weight)));
    }

    /** Refunds what has expired, and returns whether there was any. With {@code hasWaiters}, it was allowed too little delay. */
    boolean refundExpired(boolean hasWaiters, long nowNanos) {
        if (nowNanos < firstExpiryNanos) {
            return false;
        }
        long dueNanos = starts.getDueNanos(1);
        boolean refundedWeight = weights.refundExpired(nowNanos);
        boolean refunded = starts.refundExpired(nowNanos) || refundedWeight;
        if (refunded && hasWaiters) {
            recordDelay(nowNanos - dueNanos, nowNanos);
        }
        firstExpiryNanos = isEmpty() ? Long.MAX_VALUE : firstExpiryNanos;
        return refunded;
    }

    void refundAll() {
        refundExpired(false, Long.MAX_VALUE);
    }

    void addAdjustmentsTo(ScriptRequest request) {
        request.addAdjustments(starts.drainAdjustments()).addAdjustments(weights.drainAdjustments());
    }

    private double getCost(long weight) {
        return weighted ? (double) weight : 0;
    }

    private long getRecentDelayNanos(long nowNanos) {
        return (long) (recentDelayNanos * Math.exp((delayUpdateNanos - nowNanos) / DELAY_DECAY_NANOS));
    }

    private void recordDelay(long delayNanos, long nowNanos) {
        recentDelayNanos = Math.max(delayNanos, getRecentDelayNanos(nowNanos));
        delayUpdateNanos = nowNanos;
    }

    /** The reservations of one permit. */
    final class Start {
        private final double weightCost;
        private final List<Reservation> startParts;
        private final List<Reservation> weightParts;
        private long dueNanos = Long.MAX_VALUE;
        private long expiryNanos = Long.MAX_VALUE;
        private long logMicros = Reservations.REPORT_TIME;

        private Start(double weightCost, List<Reservation> startParts, List<Reservation> weightParts) {
            this.weightCost = weightCost;
            this.startParts = startParts;
            this.weightParts = weightParts;
            for (List<Reservation> parts : List.of(startParts, weightParts)) {
                for (Reservation part : parts) {
                    dueNanos = Math.min(dueNanos, part.dueNanos());
                    expiryNanos = Math.min(expiryNanos, part.expiryNanos());
                }
            }
        }

        boolean isExpired(long nowNanos) {
            return nowNanos >= expiryNanos;
        }

        void refund(long nowNanos) {
            recordDelay(nowNanos - dueNanos, nowNanos);
            startParts.forEach(starts::refund);
            weightParts.forEach(weights::refund);
        }

        /** Moves the start in Redis's log from its deadline to its actual time. */
        void log(long nowNanos) {
            refund(nowNanos);
            logMicros = startParts.isEmpty() ? Reservations.REPORT_TIME : clock.getLatestMicros(nowNanos);
            starts.adjustLog(logMicros, hasRates() ? 1 : 0);
            weights.adjustLog(logMicros, weightCost);
        }

        /** Refunds the excess at the start's time, or charges the shortfall now. Returns whether the weight differs. */
        boolean correctWeight(long actualWeight) {
            double difference = getCost(actualWeight) - weightCost;
            weights.adjustLog(difference < 0 ? logMicros : Reservations.REPORT_TIME, difference);
            return difference != 0;
        }
    }
}
