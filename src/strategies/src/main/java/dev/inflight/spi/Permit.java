package dev.inflight.spi;

/** The right to make one attempt. One thread at a time uses it, and releases it exactly once. */
public interface Permit {
    /** Returns whether a pause has begun since the grant. The library then releases it unused and asks again. */
    default boolean isRevoked() {
        return false;
    }

    /** Notes that the operation has been called, which can be later than the grant. */
    default void markStarted() {}

    /** Gives the permit back when the attempt's work has terminated. */
    void release(AttemptReport report);
}
