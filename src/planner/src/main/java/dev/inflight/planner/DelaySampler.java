package dev.inflight.planner;

import dev.inflight.workload.Latency;
import java.util.Arrays;
import java.util.Comparator;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * Draws a job's delays, in nanoseconds. A long job gets few draws, and its tail can be most of its work. So the
 * draws are stratified: the tail alone is drawn for many seeds, and the simulated seeds are evenly spaced quantiles of
 * its total work.
 */
final class DelaySampler {
    private static final int CELL_COUNT = 16_384;
    /** A cell of the quantile function that rises by less than this factor is interpolated linearly. */
    private static final double MAX_LINEAR_RATIO = 1.005;

    private static final int TAIL_CALL_COUNT = 1000;
    private static final int SEED_COUNT = 400;

    private final Latency latency;
    private final int callCount;
    private final double tailFraction;
    private final double[] cellEdges = new double[CELL_COUNT + 1];
    private final int[] seedsByTailWork;

    DelaySampler(Latency latency, int callCount) {
        this.latency = latency;
        this.callCount = callCount;
        tailFraction = Math.min(0.01, (double) TAIL_CALL_COUNT / callCount);
        Arrays.setAll(cellEdges, edge -> getNanosAt((1 - tailFraction) * edge / CELL_COUNT));
        double[] work =
                IntStream.range(0, SEED_COUNT).mapToDouble(this::sumTailNanos).toArray();
        seedsByTailWork = IntStream.range(0, SEED_COUNT)
                .boxed()
                .sorted(Comparator.comparingDouble(seed -> work[seed]))
                .mapToInt(seed -> seed)
                .toArray();
    }

    /** The same for every strategy. */
    IntToDoubleFunction createFirstDelays(int draw, int drawCount) {
        return new DelayStream(seedsByTailWork[(int) ((draw + 0.5) / drawCount * SEED_COUNT)]);
    }

    IntToDoubleFunction createSecondDelays(int draw) {
        return new DelayStream(SEED_COUNT + draw);
    }

    private double sumTailNanos(int seed) {
        DelayStream stream = new DelayStream(seed);
        double work = 0;
        for (long call = stream.callsUntilTail; call < callCount; call += 1 + stream.callsUntilTail) {
            work += stream.drawTailDelay();
        }
        return work;
    }

    private double getNanosAt(double quantile) {
        return 1e6 * latency.getMillisAt(Math.min(quantile, Math.nextDown(1.0)));
    }

    /** Returns the next delay of its sequence, whatever the index. */
    private final class DelayStream implements IntToDoubleFunction {
        private final SplittableRandom tailRandom;
        private final SplittableRandom bodyRandom;
        /** The number of calls before the next one from the tail. */
        private long callsUntilTail;

        DelayStream(int seed) {
            tailRandom = new SplittableRandom(seed);
            bodyRandom = tailRandom.split();
            callsUntilTail = drawTailGap();
        }

        @Override
        public double applyAsDouble(int callIndex) {
            if (callsUntilTail-- == 0) {
                return drawTailDelay();
            }
            double position = bodyRandom.nextDouble() * CELL_COUNT;
            int cell = (int) position;
            double low = cellEdges[cell];
            double high = cellEdges[cell + 1];
            return high <= MAX_LINEAR_RATIO * low
                    ? low + (position - cell) * (high - low)
                    : getNanosAt((1 - tailFraction) * position / CELL_COUNT);
        }

        double drawTailDelay() {
            callsUntilTail = drawTailGap();
            return getNanosAt(1 - tailFraction * tailRandom.nextDouble());
        }

        private long drawTailGap() {
            return (long) (Math.log1p(-tailRandom.nextDouble()) / Math.log1p(-tailFraction));
        }
    }
}
