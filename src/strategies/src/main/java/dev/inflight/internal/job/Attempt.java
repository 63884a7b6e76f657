package dev.inflight.internal.job;

import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One invocation of the operation, waiting or in flight, and its stage's callback. Attempts are reused, so a job
 * allocates as many as its peak. The job's owner writes the fields, except those that carry a completion to it.
 */
final class Attempt extends JobEvent implements BiConsumer<@Nullable Object, @Nullable Throwable> {
    /** Hears, on any thread, that the stage has completed or that the work that outlived it has terminated. */
    interface Listener {
        void onCompleted(Attempt attempt, @Nullable Object value, @Nullable Throwable error);
    }

    private final Listener listener;
    /** Links every attempt that the job has allocated. */
    final @Nullable Attempt previousAllocated;

    long index;

    @Nullable
    Object input;
    /** Its input has no outcome, and this attempt may give it one. */
    boolean open;
    /** Its input has been read and never started. */
    boolean fresh;
    /** Null unless it is in flight. */
    @Nullable
    CompletionStage<?> stage;
    /** Its stage has completed, so the next completion is the termination of its work. */
    boolean awaitingTermination;
    /** Null in a job that needs no {@code AttemptDispatcher}. */
    @Nullable
    Admission admission;

    // The completion on its way to the owner. The event queue publishes these.
    @Nullable
    Object value;

    @Nullable
    Throwable error;

    @Nullable
    CompletionStage<?> pendingTermination;

    boolean completionQueued;

    Attempt(Listener listener, @Nullable Attempt previousAllocated) {
        this.listener = listener;
        this.previousAllocated = previousAllocated;
    }

    Admission getAdmission() {
        if (admission == null) {
            admission = new Admission();
        }
        return admission;
    }

    /** Marks it as the first attempt at an input. */
    void prepareFresh(@Nullable KeyPartition partition) {
        fresh = true;
        Admission reused = getAdmission();
        reused.weight = 1;
        reused.weighed = false;
        reused.hadTurn = false;
        reused.partition = partition;
        reused.history = null;
    }

    @Override
    public void accept(@Nullable Object result, @Nullable Throwable failure) {
        listener.onCompleted(this, result, failure);
    }
}
