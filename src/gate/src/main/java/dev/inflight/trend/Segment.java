package dev.inflight.trend;

/**
 * A weighted least-squares fit of log cost, constant or linear, to consecutive points of a series.
 *
 * @param firstRun the run index of its first point, and {@code lastRun} that of its last
 * @param meanLogCost the fitted value at the run index {@code meanRun}
 * @param slope the change per result
 * @param slopeVariance 0 for a constant segment
 */
record Segment(
        int firstRun,
        int lastRun,
        int pointCount,
        double meanRun,
        double meanLogCost,
        double meanVariance,
        double slope,
        double slopeVariance) {
    boolean hasSlope() {
        return slopeVariance > 0;
    }

    boolean isSlopeSignificant(double criticalT) {
        return Math.abs(slope) > criticalT * Math.sqrt(slopeVariance);
    }

    double getLogCost(int runIndex) {
        return meanLogCost + slope * (runIndex - meanRun);
    }

    /** The variance of {@link #getLogCost}. */
    double getVariance(int runIndex) {
        return meanVariance + slopeVariance * (runIndex - meanRun) * (runIndex - meanRun);
    }
}
