package dev.inflight.redis;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What Redis has reserved for a provider in one unit, starts or weight, and the adjustments to Redis's log that have yet
 * to be reported. Reservations are divisible, so they serve whichever waiters are first when they are due. Costs are
 * doubles, as in the script, so that large weights cannot overflow. The provider's lock guards it.
 */
final class Reservations {
    /** The log time that stands for the time of the report. */
    static final long REPORT_TIME = 0;

    /** Adjustments are merged at this resolution, of which each bucket of the script's log is a multiple. */
    private static final long TIME_RESOLUTION_MICROS = 500;

    /** A cost that may start from {@code dueNanos} until {@code expiryNanos}, and that Redis logged at {@code logMicros}. */
    record Reservation(double cost, long dueNanos, long expiryNanos, long logMicros) {
        private Reservation withCost(double newCost) {
            return new Reservation(newCost, dueNanos, expiryNanos, logMicros);
        }
    }

    private final Deque<Reservation> queue = new ArrayDeque<>(1);
    private Map<Long, Double> adjustments = new HashMap<>();
    private double totalCost;

    double getTotalCost() {
        return totalCost;
    }

    void add(Reservation reservation) {
        if (reservation.cost() > 0) {
            queue.add(reservation);
            totalCost += reservation.cost();
        }
    }

    /** Returns when {@code cost} is due, or {@link Long#MAX_VALUE} if less is reserved. */
    long getDueNanos(double cost) {
        double missingCost = cost;
        long dueNanos = 0;
        for (var iterator = queue.iterator(); missingCost > 0 && iterator.hasNext(); ) {
            Reservation reservation = iterator.next();
            missingCost -= reservation.cost();
            dueNanos = Math.max(dueNanos, reservation.dueNanos());
        }
        return missingCost > 0 ? Long.MAX_VALUE : dueNanos;
    }

    /** Removes {@code cost} from the oldest reservations, and returns its parts. */
    List<Reservation> take(double cost) {
        List<Reservation> parts = new ArrayList<>(1);
        for (double missingCost = cost; missingCost > 0 && !queue.isEmpty(); ) {
            Reservation first = queue.remove();
            if (first.cost() > missingCost) {
                queue.addFirst(first.withCost(first.cost() - missingCost));
            }
            parts.add(first.withCost(Math.min(first.cost(), missingCost)));
            missingCost -= first.cost();
        }
        totalCost = queue.isEmpty() ? 0 : totalCost - cost;
        return parts;
    }

    /** Refunds the reservations that expire by {@code nanos}, and returns whether there were any. */
    boolean refundExpired(long nanos) {
        int size = queue.size();
        queue.removeIf(reservation -> {
            boolean expired = reservation.expiryNanos() <= nanos;
            if (expired) {
                refund(reservation);
                totalCost -= reservation.cost();
            }
            return expired;
        });
        totalCost = queue.isEmpty() ? 0 : totalCost;
        return queue.size() < size;
    }

    void refund(Reservation reservation) {
        adjustLog(reservation.logMicros(), -reservation.cost());
    }

    void adjustLog(long logMicros, double cost) {
        if (cost != 0) {
            long roundedMicros = Math.ceilDiv(logMicros, TIME_RESOLUTION_MICROS) * TIME_RESOLUTION_MICROS;
            adjustments.merge(roundedMicros, cost, Double::sum);
        }
    }

    /** Returns the costs to add to the log, by their time, and forgets them. */
    Map<Long, Double> drainAdjustments() {
        Map<Long, Double> drained = adjustments;
        adjustments = new HashMap<>();
        return drained;
    }
}
