package dev.inflight.spi;

import java.util.List;

/**
 * A request for permits.
 *
 * @param weights the weights of the first waiters, in their order; at least one
 * @param waiterCount how many wait in this process in all
 * @param mayExceedLearnedLimit whether the first waiter may exceed a concurrency that was learned or reduced by backoff,
 *     though never the configured one, because every permit's holder waits for it
 * @param learnedConcurrency the concurrency that this process's adaptive algorithm allows, else {@link Integer#MAX_VALUE}
 * @param learnedRatePerSecond the weight per second that it allows, else infinity
 */
public record PermitRequest(
        List<Long> weights,
        int waiterCount,
        boolean mayExceedLearnedLimit,
        int learnedConcurrency,
        double learnedRatePerSecond) {}
