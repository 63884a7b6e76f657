package dev.inflight.internal.job;

import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * A job's state, and the reason for it.
 *
 * @param requested whether the user asked for this end, with {@code stop()} or a number of failures
 */
record JobStatus(State state, @Nullable Throwable cause, boolean requested) {
    static final JobStatus RUNNING = new JobStatus(State.RUNNING, null, false);
    static final JobStatus CLOSED = new JobStatus(State.CLOSED, null, false);

    /** A job only moves to a later state, so the first cause of each kind stands. */
    enum State {
        RUNNING,
        /** Nothing more starts, and what is in flight may finish. */
        DRAINING,
        /** What is in flight is to be cancelled. */
        FAILING,
        /** Like failing, but whoever set it completes the future. */
        ABANDONED,
        /** The ledger is written. Work that outlives the job may still terminate. */
        CLOSED
    }

    Throwable getStopCause() {
        return cause == null
                ? new CancellationException("the job's future was cancelled or completed from outside")
                : cause;
    }

    boolean isBefore(State other) {
        return state.compareTo(other) < 0;
    }
}
