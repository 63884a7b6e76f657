package dev.inflight.pushback;

/**
 * How a limiter did on a server.
 *
 * @param elapsedNanos the job's time, without idle times
 * @param throttledRatio the share of all calls that the server throttled or failed because of the load
 * @param latencyOverUnloaded the mean latency of the calls that it served, over that of the same calls on an idle server
 * @param lostRatio the share of the inputs that could have succeeded and did not
 */
public record Score(long elapsedNanos, double throttledRatio, double latencyOverUnloaded, double lostRatio) {
    /** Returns the time over {@code bestNanos}, extrapolated to the lost inputs so that losing them gains nothing. */
    public double getTimeOver(long bestNanos) {
        return elapsedNanos / (1 - lostRatio) / bestNanos;
    }
}
