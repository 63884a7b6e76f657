package dev.inflight.simulation;

import dev.inflight.Strategy;
import dev.inflight.contender.Contender;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.IntToDoubleFunction;

/**
 * Computes the start times of one job under one strategy, in nanoseconds, without the library and its futures. That is
 * fast enough to model every call of a long job. An instance runs once.
 */
public final class ScheduleModel {
    /** {@code extraCallRatio} is the number of second attempts, divided by {@code callCount}. */
    public record Result(double makespanNanos, double extraCallRatio) {}

    /** Delays starts, as a rate or a budget does. */
    public interface StartLimiter {
        StartLimiter UNLIMITED = readyNanos -> readyNanos;

        /** Returns the earliest time for a start that is not before {@code readyNanos}. It reserves nothing. */
        double advanceToNextStart(double readyNanos);

        default void recordAttempt(double startNanos, double endNanos) {}

        /** Records that the attempt that was to end at {@code endNanos} is cancelled, and gives no result. */
        default void cancelAttempt(double endNanos) {}
    }

    private record SlowCall(int index, int slot, double hedgeNanos, double endNanos) {}

    private final int callCount;
    private final int limit;
    private final StartLimiter limiter;
    private final IntToDoubleFunction delayNanos;

    private double lastEndNanos;

    /**
     * Creates the model of one job.
     *
     * @param delayNanos the delay of a call's first attempt; it is called once for each index, in ascending order
     */
    public ScheduleModel(int callCount, int limit, StartLimiter limiter, IntToDoubleFunction delayNanos) {
        this.callCount = callCount;
        this.limit = limit;
        this.limiter = limiter;
        this.delayNanos = delayNanos;
    }

    /** Runs a contender that needs only a limit. A peer runs as the strategy whose schedule it has. */
    public Result run(Contender contender) {
        int slotCount = Math.min(limit, callCount);
        switch (contender.getSchedule()) {
            case SEQUENTIAL -> runWindow(1);
            case AWAIT_EACH, ALL_AT_ONCE -> runBatches(callCount);
            case BATCHES -> runBatches(slotCount);
            case WINDOW -> runWindow(slotCount);
            case CHAIN -> runPool(slotCount, callCount - slotCount);
            case POOL -> runPool(slotCount, callCount);
            default -> throw new IllegalArgumentException(contender.getId() + " needs more settings than a limit");
        }
        return new Result(lastEndNanos, 0);
    }

    /** Runs a pool that gives a free slot first to a second attempt at a call that has run for {@code ageNanos}. */
    public Result runHedged(double ageNanos, IntToDoubleFunction secondDelayNanos, boolean cancellingLosers) {
        SlotTournamentTree slots = new SlotTournamentTree((int) Math.min(limit, 2L * callCount));
        Queue<SlowCall> unhedged = new ArrayDeque<>();
        int startedCount = 0;
        int hedgeCount = 0;
        double now = 0;
        while (true) {
            now = limiter.advanceToNextStart(Math.max(now, slots.getEarliestFreeNanos()));
            while (!unhedged.isEmpty() && unhedged.element().endNanos <= now) {
                recordEnd(unhedged.remove().endNanos);
            }
            boolean mayHedge = !unhedged.isEmpty()
                    && hedgeCount < Math.max(1, (int) (Strategy.DEFAULT_EXTRA_CALLS * startedCount));
            if (mayHedge && unhedged.element().hedgeNanos <= now) {
                SlowCall first = unhedged.remove();
                double secondEnd = startAttempt(now, secondDelayNanos.applyAsDouble(first.index));
                double winnerEnd = Math.min(first.endNanos, secondEnd);
                hedgeCount++;
                recordEnd(winnerEnd);
                slots.occupyUntil(slots.getEarliestSlot(), cancellingLosers ? winnerEnd : secondEnd);
                if (cancellingLosers) {
                    limiter.cancelAttempt(Math.max(first.endNanos, secondEnd));
                }
                if (cancellingLosers && secondEnd < first.endNanos) {
                    slots.occupyUntil(first.slot, secondEnd);
                }
            } else if (startedCount < callCount) {
                int index = startedCount++;
                double end = startAttempt(now, delayNanos.applyAsDouble(index));
                int slot = slots.getEarliestSlot();
                slots.occupyUntil(slot, end);
                if (end > now + ageNanos) {
                    unhedged.add(new SlowCall(index, slot, now + ageNanos, end));
                } else {
                    recordEnd(end);
                }
            } else if (mayHedge) {
                now = unhedged.element().hedgeNanos;
            } else {
                unhedged.forEach(call -> recordEnd(call.endNanos));
                return new Result(lastEndNanos, (double) hedgeCount / callCount);
            }
        }
    }

    /** In a chain each lane prefetches its last input, so only the first {@code releasingCount} calls free a slot. */
    private void runPool(int slotCount, int releasingCount) {
        SlotTournamentTree slots = new SlotTournamentTree(slotCount);
        for (int index = 0; index < callCount; index++) {
            double end = runCall(index, slots.getEarliestFreeNanos());
            slots.occupyUntil(slots.getEarliestSlot(), index < releasingCount ? end : Double.POSITIVE_INFINITY);
        }
    }

    /** A call waits for every call whose index is at least {@code width} lower. */
    private void runWindow(int width) {
        double[] prefixEndNanos = new double[width];
        for (int index = 0, slot = 0; index < callCount; index++) {
            runCall(index, prefixEndNanos[slot]);
            prefixEndNanos[slot] = lastEndNanos;
            slot = slot + 1 == width ? 0 : slot + 1;
        }
    }

    private void runBatches(int batchSize) {
        for (int index = 0; index < callCount; ) {
            double readyNanos = lastEndNanos;
            for (int remaining = Math.min(batchSize, callCount - index); remaining > 0; remaining--) {
                runCall(index++, readyNanos);
            }
        }
    }

    /** Returns the end time of a call that has a slot from {@code readyNanos}. */
    private double runCall(int index, double readyNanos) {
        double end = startAttempt(limiter.advanceToNextStart(readyNanos), delayNanos.applyAsDouble(index));
        recordEnd(end);
        return end;
    }

    private void recordEnd(double endNanos) {
        if (endNanos > lastEndNanos) {
            lastEndNanos = endNanos;
        }
    }

    /** Returns the attempt's end time. */
    private double startAttempt(double startNanos, double durationNanos) {
        limiter.recordAttempt(startNanos, startNanos + durationNanos);
        return startNanos + durationNanos;
    }
}
