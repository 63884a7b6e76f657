package dev.inflight.spi;

/** How an attempt ended. */
public enum AttemptStatus {
    /** The call succeeded. */
    SUCCEEDED,
    /** The call failed with an error other than throttling or a timeout. */
    FAILED,
    /** The server asked for fewer calls. */
    THROTTLED,
    /** The call did not finish in time. */
    TIMED_OUT,
    /** The call used its quota and says nothing of the server's load: it was cancelled, or throttled for its input or key. */
    IGNORED,
    /** No call was made, so the quota is refunded. */
    UNUSED
}
