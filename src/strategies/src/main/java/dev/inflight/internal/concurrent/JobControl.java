package dev.inflight.internal.concurrent;

import java.util.concurrent.Executor;

/** What a source or a sink may ask of its job's event loop. Only the job's owner calls a method that does not say otherwise. */
public interface JobControl {
    /** Returns whether attempts may still start. Any thread may call it. */
    boolean isRunning();

    /** Returns whether the job's future is complete, or is being completed from outside. Any thread may call it. */
    boolean hasEnded();

    /** Returns whether a listener may be called now, on this thread. */
    boolean canDeliver();

    boolean hasPendingEvents();

    /** Makes the owner, or else this thread, run the event loop again. Any thread may call it. */
    void wake();

    /** Like {@link #wake}, but a job without an owner continues in a task of {@code starter}. Any thread may call it. */
    void wakeOn(Executor starter);

    /** Ends the job with an error, and cancels what is in flight. Any thread may call it. */
    void fail(Throwable cause);

    /** Runs user code after the event loop has ended: in a task of the job's executor if it has one, else here. */
    void runUserCode(Runnable task);
}
