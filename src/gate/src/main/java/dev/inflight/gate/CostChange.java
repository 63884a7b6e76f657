package dev.inflight.gate;

/**
 * The difference in log cost between NEW and BASE, for one statistic of a fork.
 *
 * @param forkCount on the side with fewer forks
 * @param varianceFactor converts the variance between forks to the variance of {@code logRatio}
 */
record CostChange(double logRatio, VarianceEstimate noise, int forkCount, double varianceFactor) {
    static CostChange of(ForkSample base, ForkSample next) {
        int degreesOfFreedom = base.forkCount() + next.forkCount() - 2;
        double sumOfSquares = base.variance() * (base.forkCount() - 1) + next.variance() * (next.forkCount() - 1);
        return new CostChange(
                next.mean() - base.mean(),
                new VarianceEstimate(sumOfSquares / degreesOfFreedom, degreesOfFreedom),
                Math.min(base.forkCount(), next.forkCount()),
                1.0 / base.forkCount() + 1.0 / next.forkCount());
    }

    /** The same {@code logRatio} and variance, as if each side had {@code count} forks. */
    CostChange withForkCount(int count) {
        double degreesOfFreedom = noise.degreesOfFreedom() + 2.0 * (count - forkCount);
        return new CostChange(logRatio, new VarianceEstimate(noise.variance(), degreesOfFreedom), count, 2.0 / count);
    }

    /** Moves {@code logRatio} towards zero by up to {@code logDrift}, if both have the same sign. */
    CostChange adjustEstimate(double logDrift, VarianceEstimate newNoise) {
        double remainder = Math.max(0, Math.abs(logRatio) - (logDrift * logRatio > 0 ? Math.abs(logDrift) : 0));
        return new CostChange(Math.copySign(remainder, logRatio), newNoise, forkCount, varianceFactor);
    }

    double getStandardError() {
        return Math.sqrt(noise.variance() * varianceFactor);
    }
}
