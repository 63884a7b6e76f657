package dev.inflight.gate;

/** The smallest change that counts, and the tolerances that scale with it. */
public record Threshold(double percent) {
    public static final double DEFAULT_PERCENT = 5;

    /** Keeps a ratio that is exactly on a boundary from missing it through rounding. */
    static final double EPSILON = 1e-12;

    /** Samples with a smaller relative standard deviation agree by chance. */
    private static final double MIN_DEVIATION = 0.01;

    private static final double MIN_BYTES_DEVIATION = 0.002;

    /** The difference in log cost between two runs of one program that more forks do not remove. */
    private static final double RUN_TOLERANCE = 0.04;

    public Threshold {
        if (!(percent >= 0 && Double.isFinite(percent))) {
            throw new IllegalArgumentException("the threshold must be a percentage of 0 or more, but was " + percent);
        }
    }

    /** Whether a change in either direction counts. */
    public boolean isReachedBy(double logRatio) {
        return Math.abs(logRatio) >= getLogRatio();
    }

    /** Positive even at a threshold of 0, which keeps the weights of a fit finite. */
    public double getMinDeviation(MetricSpec spec) {
        double deviation = spec.kind() == MetricSpec.Kind.BYTES ? MIN_BYTES_DEVIATION : MIN_DEVIATION;
        return Math.max(1e-4, getToleranceFactor() * deviation);
    }

    double getLogRatio() {
        return Math.max(EPSILON, Math.log1p(percent / 100) - EPSILON);
    }

    double getRunTolerance() {
        return getToleranceFactor() * RUN_TOLERANCE;
    }

    /** A threshold below the default implies a machine with proportionally less noise. */
    private double getToleranceFactor() {
        return Math.min(1, percent / DEFAULT_PERCENT);
    }
}
