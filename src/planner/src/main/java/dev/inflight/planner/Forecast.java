package dev.inflight.planner;

import dev.inflight.contender.Contender;

/**
 * A strategy's makespan over the draws.
 *
 * @param extraCallRatio the number of second attempts, divided by the number of calls
 */
public record Forecast(Contender strategy, double medianSeconds, double p95Seconds, double extraCallRatio) {}
