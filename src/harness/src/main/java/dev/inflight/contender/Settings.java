package dev.inflight.contender;

import dev.inflight.workload.Delays;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;

/**
 * The settings of every contender. Most need only the limit.
 *
 * @param delays the source of cost estimates
 */
public record Settings(int limit, ScheduledExecutorService timer, Duration hedgeAge, Delays delays) {}
