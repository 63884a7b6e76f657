package dev.inflight.spi;

/**
 * One quota as a response's headers announced it. A number that they do not give is {@link AttemptReport#UNKNOWN}.
 *
 * @param name tells it from the server's other quotas
 * @param unit what it counts
 * @param limit its size
 * @param remaining what was left when the server wrote the response
 * @param resetNanos the time from the response until all of it is available again
 * @param continuous whether it refills steadily until then, as a token bucket does, or all at once
 */
public record AnnouncedQuota(String name, Unit unit, long limit, long remaining, long resetNanos, boolean continuous) {
    /** What a quota counts. */
    public enum Unit {
        /** Calls started. */
        REQUESTS,
        /** Tokens, bytes or another cost that varies between calls. */
        WEIGHT,
        /** Calls in flight. */
        CONCURRENCY
    }
}
