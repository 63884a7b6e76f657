package dev.inflight.internal.adaptive;

/**
 * The latencies of consecutive attempts, as logarithms, so that a long tail has little weight. Attempts are selected when
 * they start, since selecting them when they end would favour the fast ones.
 */
final class LatencyWindow {
    /** The window does not wait for the slowest attempts; they count with their latency so far. */
    private static final double COMPLETE_FRACTION = 0.9;

    private final int size;
    private int startCount;
    private int endCount;
    private int successCount;
    private int peakInFlight;
    private double inFlightSum;
    private double logLatencySum;
    private double logLatencySquareSum;
    private long firstStartNanos;
    private double pendingStartOffsetSumNanos;
    private boolean complete;

    LatencyWindow(int size) {
        this.size = size;
    }

    boolean isEmpty() {
        return startCount == 0;
    }

    /** Includes the attempt, unless the window is full. */
    void offer(Sample sample) {
        if (startCount == size) {
            return;
        }
        if (startCount++ == 0) {
            firstStartNanos = sample.startNanos;
        }
        sample.window = this;
        inFlightSum += sample.inFlight;
        peakInFlight = Math.max(peakInFlight, sample.inFlight);
        pendingStartOffsetSumNanos += (double) (sample.startNanos - firstStartNanos);
    }

    /** Records the end of an included attempt, and returns whether that completed the window. */
    boolean recordEnd(Sample sample, boolean succeeded, long nowNanos) {
        if (complete) {
            return false;
        }
        endCount++;
        pendingStartOffsetSumNanos -= (double) (sample.startNanos - firstStartNanos);
        if (succeeded) {
            addLatency((double) (nowNanos - sample.startNanos), 1);
        }
        complete = startCount == size && endCount >= (int) (COMPLETE_FRACTION * size);
        int pendingCount = size - endCount;
        if (complete && pendingCount > 0) {
            addLatency(nowNanos - firstStartNanos - pendingStartOffsetSumNanos / pendingCount, pendingCount);
        }
        return complete;
    }

    /** Returns whether enough attempts succeeded for the latency to be meaningful. */
    boolean isValid() {
        return 3 * successCount > size;
    }

    int getPeakInFlight() {
        return peakInFlight;
    }

    double getMeanInFlight() {
        return inFlightSum / startCount;
    }

    double getMeanLogLatency() {
        return logLatencySum / successCount;
    }

    double getVarianceOfMean() {
        double mean = getMeanLogLatency();
        return Math.max(0, logLatencySquareSum / successCount - mean * mean) / successCount;
    }

    private void addLatency(double latencyNanos, int count) {
        double logLatency = Math.log(Math.max(1, latencyNanos));
        successCount += count;
        logLatencySum += count * logLatency;
        logLatencySquareSum += count * logLatency * logLatency;
    }
}
