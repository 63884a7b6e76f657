package dev.inflight.pushback;

/**
 * How a limiter did on a server.
 *
 * @param timeOverBest the job's time over the best possible
 * @param throttledRatio the share of all calls that the server throttled because of the load
 * @param latencyOverUnloaded the mean latency of the calls that it served, over that of the same calls on an idle server
 */
public record Score(double timeOverBest, double throttledRatio, double latencyOverUnloaded) {}
