package dev.inflight.internal.concurrent;

import java.util.concurrent.Executor;

/** What the parts of a job may ask of its event loop. Only the job's owner calls a method that does not say otherwise. */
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

    /** Like {@link #wake}, but a job without an owner continues in a task of {@code starter}. */
    void wakeOn(Executor starter);

    /** Like {@link #wake}, and the loop first runs {@code event}. */
    void post(Runnable event);

    /** Ends the job with an error, and cancels what is in flight. Any thread may call it. */
    void fail(Throwable cause);

    /** Like {@link #fail}, for the failure of an input that is one too many, if {@code requested}. */
    void markFailing(Throwable cause, boolean requested);

    /** Runs user code after the event loop has ended: in a task of the job's executor if it has one, else here. */
    void runUserCode(Runnable task);
}
