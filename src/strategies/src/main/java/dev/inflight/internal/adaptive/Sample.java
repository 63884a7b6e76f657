package dev.inflight.internal.adaptive;

/**
 * What {@link AdaptiveLimitAlgorithm} knows of one attempt.
 *
 * @param inFlight the attempts in flight at its start, itself included
 * @param sequence the number of earlier starts
 * @param isReplacement whether it is the first start after a success. The server has just freed a slot, so a concurrency
 *     limit cannot be why it is dropped.
 */
public record Sample(long startNanos, int inFlight, long weight, long sequence, boolean isReplacement) {}
