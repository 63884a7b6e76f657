package dev.inflight;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.job.JobExecution;
import dev.inflight.internal.sink.JobRecord;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A running job, and the future of its result.
 *
 * <p>{@link #stop} lets the calls in flight finish. Cancelling or completing this future, as {@code orTimeout} does, ends
 * the job at once and cancels them; doing so to a future derived from it does nothing to the job. Neither waits for
 * another thread, and either way {@link #ledger} tells what became of each input.
 *
 * <p>No operation, retry or listener call is dispatched once this future is complete. One that another thread was already
 * dispatching may still begin, and its stage is then cancelled. If the job ended by itself or by {@code stop}, no listener
 * call is still running.
 *
 * @param <T> the type of the inputs
 * @param <R> the type of one input's result
 * @param <V> the type of the job's result
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only, and the superclass adds no public method.
public final class Job<T extends @Nullable Object, R extends @Nullable Object, V extends @Nullable Object>
        extends CancellableTaskFuture<V> {
    /**
     * How many inputs have got how far. An input counts once, however many attempts it takes. One that a {@linkplain
     * StrategyFor#withCheckpoint checkpoint} skips counts as started and succeeded.
     *
     * @param started inputs whose operation has been called
     * @param succeeded inputs that have a value
     * @param failed inputs that have failed permanently
     * @param skipped inputs that a checkpoint has skipped
     * @param retrying inputs that wait for another attempt, after a failure or throttling
     * @param hold why starts are held, if they are
     */
    public record Progress(
            long started, long succeeded, long failed, long skipped, long retrying, Optional<Hold> hold) {
        /** Creates the progress of a job in which nothing is skipped or waits. */
        public Progress(long started, long succeeded, long failed) {
            this(started, succeeded, failed, 0, 0, Optional.empty());
        }

        /** Returns the inputs that have started, have no outcome and do not wait for another attempt. */
        public long inFlight() {
            return Math.max(0, started - succeeded - failed - retrying);
        }

        @Override
        public String toString() {
            return started + " started, " + succeeded + " succeeded, " + failed + " failed"
                    + (skipped == 0 ? "" : ", " + skipped + " skipped")
                    + (retrying == 0 ? "" : ", " + retrying + " waiting for a retry")
                    + hold.map(held -> "; " + held).orElse("");
        }
    }

    /**
     * Why a job starts nothing, or less than it could.
     *
     * @param reason a description for people
     * @param until when the next attempt or probe may start; empty while one is in flight
     * @param lastError the latest failure or throttle that has led to it
     */
    public record Hold(String reason, Optional<Instant> until, Optional<Throwable> lastError) {
        @Override
        public String toString() {
            return "held" + until.map(end -> " until " + end).orElse("") + ": " + reason
                    + lastError.map(error -> "; last error: " + error).orElse("");
        }
    }

    private final JobExecution<R, V> execution;

    Job(JobExecution<R, V> execution) {
        this.execution = execution;
    }

    /**
     * Starts nothing more, retries included, and lets what is in flight finish. If inputs are then left, the future fails
     * with a {@link CancellationException}, so that a partial result is never reported as complete; {@code mapOutcomes}
     * instead completes with the outcomes that it has. Any thread may call this, and it does not wait.
     */
    public void stop() {
        execution.stop();
    }

    /** Returns the counts at this moment, and why starts are held. Any thread may ask, at any time. */
    public Progress progress() {
        return execution.getProgress();
    }

    /** Returns what became of each input. It completes when the job ends, and normally even if the job fails or is cancelled. */
    public CompletableFuture<Ledger<T, R>> ledger() {
        CompletableFuture<JobRecord<R>> record = execution.record;
        // The record is written first. The ledger's callbacks wait for the job's future, so that they may join it.
        return record.isDone()
                ? record.thenApply(written -> new Ledger<>(written))
                : record.thenCompose(written -> handle((_, _) -> new Ledger<>(written)));
    }

    @Override
    public String toString() {
        return "Job[" + state().name().toLowerCase(Locale.ROOT) + ": " + progress() + "]";
    }

    @Override
    protected void onAbandoned(@Nullable Throwable cause) {
        execution.abandon(cause);
    }

    // Redeclared, since code on the module path cannot call a method of a class that is not exported.

    @Override
    @SuppressWarnings("RedundantOverride")
    public boolean cancel(boolean mayInterruptIfRunning) {
        return super.cancel(mayInterruptIfRunning);
    }

    @Override
    @SuppressWarnings("RedundantOverride")
    public boolean complete(V value) {
        return super.complete(value);
    }

    @Override
    @SuppressWarnings("RedundantOverride")
    public boolean completeExceptionally(Throwable cause) {
        return super.completeExceptionally(cause);
    }
}
