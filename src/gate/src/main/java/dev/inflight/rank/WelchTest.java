package dev.inflight.rank;

import dev.inflight.gate.CostScale;
import dev.inflight.gate.ForkSample;
import dev.inflight.result.Row;
import dev.inflight.result.TQuantileCache;

/**
 * Welch's t-test on the logarithm of two rows' costs. The fork is the sample, because the iterations of one fork share
 * its compiled code. Logarithms give a time and its throughput the same result.
 */
final class WelchTest {
    private static final CostScale NANOS = new CostScale("ns/op", false, 0, false);

    private WelchTest() {}

    /** Two-sided at 5%, since the data chose which of the two is tested as the faster. Each needs two forks. */
    static boolean isFaster(Row row, Row other) {
        ForkSample faster = ForkSample.ofMeans(row.primary(), NANOS);
        ForkSample slower = ForkSample.ofMeans(other.primary(), NANOS);
        double fasterVariance = faster.variance() / faster.forkCount();
        double variance = fasterVariance + slower.variance() / slower.forkCount();
        double weight = variance == 0 ? 1 : fasterVariance / variance;
        double degreesOfFreedom =
                1 / (weight * weight / (faster.forkCount() - 1) + Math.pow(1 - weight, 2) / (slower.forkCount() - 1));
        // Rounded down, which is conservative and lets the quantile cache hit.
        double critical = TQuantileCache.getCritical95(Math.max(1, Math.floor(10 * degreesOfFreedom) / 10));
        return slower.mean() - faster.mean() > critical * Math.sqrt(variance);
    }
}
