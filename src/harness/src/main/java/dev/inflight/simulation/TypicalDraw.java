package dev.inflight.simulation;

import dev.inflight.contender.Contender;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Latency;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.Median;

/**
 * Selects delays on which each strategy's makespan, relative to the pool's, is close to its median over many draws. On
 * an arbitrary draw of a long-tailed distribution, such a ratio can be 30% or more from its median.
 *
 * <p>It estimates the medians from independent draws and takes the draw whose largest deviation is smallest. It then
 * redraws one block of calls at a time, and keeps a block that reduces that deviation. Every delay is thus a sample of the
 * distribution. Makespans come from {@link ScheduleModel}, so a change to the library cannot change the delays.
 *
 * <p>A multimodal ratio may have no typical value. With 400 calls of {@code stalls} at limit 20, 49% of draws have at most
 * three stalled batches, so an estimate of the median for batches falls in either of two modes.
 */
public final class TypicalDraw {
    private static final int MAX_DRAW_COUNT = 500;

    /** Bounds the time of each phase. A job that is longer than this gets the default seed's draw. */
    private static final int MAX_MODELED_CALL_COUNT = 800_000;

    private static final int BLOCK_COUNT = 16;

    /** About the standard error of the estimated medians, below which more steps gain nothing. */
    private static final double TARGET_LOG_DEVIATION = 0.01;

    /** The ratio of {@code SEQUENTIAL} also determines the pool's makespan over its lower bound, total delay / limit. */
    private static final List<Contender> PLAIN_STRATEGIES =
            List.of(Contender.SEQUENTIAL, Contender.ALL_AT_ONCE, Contender.BATCHES, Contender.WINDOW);

    /** Lanes whose calls end together continue in the order of their starts, as on {@code SimulatedClock}. */
    private record Lane(long freeNanos, int prefetchedInput) {
        static final Comparator<Lane> ORDER =
                Comparator.comparingLong(Lane::freeNanos).thenComparingInt(Lane::prefetchedInput);
    }

    private final Latency latency;
    private final int callCount;
    private final int limit;

    private TypicalDraw(Latency latency, int callCount, int limit) {
        this.latency = latency;
        this.callCount = callCount;
        this.limit = limit;
    }

    /** Returns the same delays for the same arguments, in every JVM. */
    public static Delays select(Latency latency, int callCount, int limit) {
        if (callCount < 0 || limit < 1) {
            throw new IllegalArgumentException(
                    "callCount must be at least 0 and limit at least 1, but were " + callCount + " and " + limit);
        }
        int drawCount = callCount == 0 ? 0 : Math.min(MAX_DRAW_COUNT, MAX_MODELED_CALL_COUNT / callCount);
        return drawCount < 3
                ? Delays.draw(latency, callCount, Delays.SEED)
                : new TypicalDraw(latency, callCount, limit).selectAmong(drawCount);
    }

    private Delays selectAmong(int drawCount) {
        double[][] logRatios = new double[drawCount][];
        Arrays.setAll(logRatios, index -> computeLogRatios(Delays.draw(latency, callCount, Delays.SEED + index)));
        double[] medians = computeColumnMedians(logRatios);
        int bestIndex = IntStream.range(0, drawCount)
                .boxed()
                .min(Comparator.comparingDouble(index -> computeMaxDeviation(logRatios[index], medians)))
                .orElseThrow();

        Delays best = Delays.draw(latency, callCount, Delays.SEED + bestIndex);
        double bestDeviation = computeMaxDeviation(logRatios[bestIndex], medians);
        for (int step = 0; step < drawCount && bestDeviation > TARGET_LOG_DEVIATION; step++) {
            Delays candidate = redrawBlock(best, step % BLOCK_COUNT, Delays.SEED + drawCount + step);
            double deviation = computeMaxDeviation(computeLogRatios(candidate), medians);
            if (deviation < bestDeviation) {
                best = candidate;
                bestDeviation = deviation;
            }
        }
        return best;
    }

    private Delays redrawBlock(Delays delays, int blockIndex, long seed) {
        int startIndex = blockIndex * callCount / BLOCK_COUNT;
        int endIndex = (blockIndex + 1) * callCount / BLOCK_COUNT;
        return delays.replaceRange(startIndex, Delays.draw(latency, endIndex - startIndex, seed));
    }

    private double[] computeLogRatios(Delays delays) {
        double[] nanos = new double[PLAIN_STRATEGIES.size() + 4];
        int count = 0;
        for (Contender strategy : PLAIN_STRATEGIES) {
            nanos[count++] = createModel(delays::getNanos).run(strategy).makespanNanos();
        }
        nanos[count++] = (double) computeChainNanos(delays, limit);
        nanos[count++] = computeHedgedNanos(delays, false);
        nanos[count++] = computeHedgedNanos(delays, true);
        nanos[count] = computeLongestFirstNanos(delays);
        double poolNanos = createModel(delays::getNanos).run(Contender.POOL).makespanNanos();
        // log1p keeps the ratio finite if every delay is 0.
        Arrays.setAll(nanos, index -> Math.log1p(nanos[index]) - Math.log1p(poolNanos));
        return nanos;
    }

    /**
     * A chain does not start its inputs in index order. {@link ScheduleModel} assigns delays in start order, which gives the
     * right distribution of makespans, but not the makespan of a given draw.
     */
    static long computeChainNanos(Delays delays, int limit) {
        Queue<Lane> lanes = new PriorityQueue<>(Lane.ORDER);
        int nextInput = 0;
        for (; nextInput < Math.min(limit, delays.size()); nextInput++) {
            lanes.add(new Lane(0, nextInput));
        }
        long lastEndNanos = 0;
        while (!lanes.isEmpty()) {
            Lane lane = lanes.remove();
            long endNanos = lane.freeNanos + delays.getNanos(lane.prefetchedInput);
            lastEndNanos = Math.max(lastEndNanos, endNanos);
            if (nextInput < delays.size()) {
                lanes.add(new Lane(endNanos, nextInput++));
            }
        }
        return lastEndNanos;
    }

    private double computeHedgedNanos(Delays delays, boolean cancellingLosers) {
        IntToLongFunction attempts = delays.createAttemptDelays();
        return createModel(attempts::applyAsLong)
                .runHedged((double) latency.getHedgeAge().toNanos(), attempts::applyAsLong, cancellingLosers)
                .makespanNanos();
    }

    /** By rough estimates. With exact ones it finishes near the lower bound, which the plain strategies determine. */
    private double computeLongestFirstNanos(Delays delays) {
        // The estimate is in the high half and the index in the low half, because sorting boxed indexes is slow.
        long[] keys = new long[callCount];
        Arrays.setAll(
                keys, index -> (long) Float.floatToIntBits((float) delays.getEstimatedNanos(index)) << 32 | index);
        Arrays.sort(keys);
        return createModel(rank -> (double) delays.getNanos((int) keys[callCount - 1 - rank]))
                .run(Contender.POOL)
                .makespanNanos();
    }

    private ScheduleModel createModel(IntToDoubleFunction delayNanos) {
        return new ScheduleModel(callCount, limit, ScheduleModel.StartLimiter.UNLIMITED, delayNanos);
    }

    private static double[] computeColumnMedians(double[][] rows) {
        return IntStream.range(0, rows[0].length)
                .mapToDouble(column -> Median.withDefaults()
                        .evaluate(Arrays.stream(rows)
                                .mapToDouble(row -> row[column])
                                .toArray()))
                .toArray();
    }

    private static double computeMaxDeviation(double[] values, double[] medians) {
        double maxDeviation = 0;
        for (int index = 0; index < values.length; index++) {
            maxDeviation = Math.max(maxDeviation, Math.abs(values[index] - medians[index]));
        }
        return maxDeviation;
    }
}
