package dev.inflight.internal.adaptive;

/**
 * The mean latency of consecutive attempts. They are selected when they start, since selecting them when they end would favour
 * the fast ones. An attempt in flight counts with its latency so far.
 */
final class LatencyWindow {
    /** The window waits until the attempts in flight have taken at most this multiple of the time of the others. */
    private static final double MAX_PENDING_RATIO = 0.287;
    /** Keeps a few latencies that happen to be alike from passing for a precise measurement. */
    private static final double PRIOR_VARIANCE = 0.54;

    private final Sample first;
    private int startCount;
    private int pendingCount;
    private int successCount;
    private int peakInFlight;
    private double inFlightSum;
    private double latencySum;
    private double latencySquareSum;
    private double pendingOffsetSumNanos;

    /** The logarithm of the mean of {@code count} latencies, and the variance of that logarithm. */
    record Latency(double log, double variance, double count) {
        double getStandardError(Latency other) {
            return Math.sqrt(variance + other.variance);
        }

        /** Averages by count, but gives {@code newer} at least {@code minWeight}. */
        Latency merge(Latency newer, double minWeight) {
            double weight = Math.max(minWeight, newer.count / (count + newer.count));
            return new Latency(
                    log + weight * (newer.log - log),
                    (1 - weight) * (1 - weight) * variance + weight * weight * newer.variance,
                    count + newer.count);
        }
    }

    LatencyWindow(Sample first) {
        this.first = first;
    }

    int getStartCount() {
        return startCount;
    }

    long getStartNanos() {
        return first.startNanos();
    }

    int getPeakInFlight() {
        return peakInFlight;
    }

    double getMeanInFlight() {
        return inFlightSum / startCount;
    }

    void onStart(Sample sample) {
        startCount++;
        pendingCount++;
        inFlightSum += sample.inFlight();
        peakInFlight = Math.max(peakInFlight, sample.inFlight());
        pendingOffsetSumNanos += (double) (sample.startNanos() - first.startNanos());
    }

    /** Ignores a sample of another window. */
    void onEnd(Sample sample, boolean succeeded, long nowNanos) {
        if (sample.sequence() < first.sequence() || sample.sequence() >= first.sequence() + startCount) {
            return;
        }
        pendingCount--;
        pendingOffsetSumNanos -= (double) (sample.startNanos() - first.startNanos());
        if (succeeded) {
            double latencyNanos = Math.max(1, nowNanos - sample.startNanos());
            successCount++;
            latencySum += latencyNanos;
            latencySquareSum += latencyNanos * latencyNanos;
        }
    }

    boolean isComplete(long nowNanos, double roundTripNanos) {
        double pendingNanos = getPendingNanos(nowNanos);
        return pendingCount == 0
                || (pendingNanos > roundTripNanos && pendingCount * pendingNanos <= MAX_PENDING_RATIO * latencySum);
    }

    /** Returns whether enough attempts were accepted for the latency to be meaningful. */
    boolean isValid() {
        return 4 * (successCount + pendingCount) > startCount;
    }

    Latency measure(long nowNanos) {
        double count = successCount + pendingCount;
        double pendingNanos = getPendingNanos(nowNanos);
        double mean = (latencySum + pendingCount * pendingNanos) / count;
        double meanSquare = (latencySquareSum + pendingCount * pendingNanos * pendingNanos) / count;
        double relativeVariance =
                Math.max(0, meanSquare / (mean * mean) - 1) + PRIOR_VARIANCE / Math.max(1, successCount);
        return new Latency(Math.log(mean), relativeVariance / count, count);
    }

    private double getPendingNanos(long nowNanos) {
        return Math.max(1, nowNanos - first.startNanos() - pendingOffsetSumNanos / Math.max(1, pendingCount));
    }
}
