package dev.inflight.latency;

import dev.inflight.workload.Latency;
import java.util.Arrays;
import java.util.List;

/**
 * The latency that a percentile table describes. Each row gives the exact value of a range of ranks. The
 * gaps between those ranges are interpolated.
 */
final class HistogramLatency implements Latency {
    /** The calls with a rank above {@code from} and up to {@code to} all took {@code millis}. */
    record Step(long from, long to, double millis) {}

    private final List<Step> steps;
    private final double[] endRanks;
    private final double gapMeanFraction;

    /** @param gapMeanFraction a gap's mean, from 0 for its lower value to 1 for its upper; 0.5 is linear */
    HistogramLatency(List<Step> steps, double gapMeanFraction) {
        this.steps = steps;
        this.gapMeanFraction = gapMeanFraction;
        endRanks = steps.stream().mapToDouble(Step::to).toArray();
    }

    @Override
    public double getMillisAt(double quantile) {
        double rank = quantile * endRanks[endRanks.length - 1];
        int searchResult = Arrays.binarySearch(endRanks, rank);
        int index = searchResult >= 0 ? searchResult : -searchResult - 1;
        Step step = steps.get(index);
        if (index == 0 || rank >= step.from) {
            return step.millis;
        }
        Step previous = steps.get(index - 1);
        double position = (rank - previous.to) / (step.from - previous.to);
        return previous.millis + (step.millis - previous.millis) * Math.pow(position, 1 / gapMeanFraction - 1);
    }

    @Override
    public double getMeanMillis() {
        double sum = 0;
        Step previous = new Step(0, 0, steps.get(0).millis);
        for (Step step : steps) {
            sum += (step.from - previous.to) * (previous.millis + gapMeanFraction * (step.millis - previous.millis));
            sum += (step.to - step.from) * step.millis;
            previous = step;
        }
        return sum / previous.to;
    }
}
