package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.concurrent.WakeupSignal;
import dev.inflight.internal.sink.InOrderSink;
import dev.inflight.internal.source.GathererInputSource;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Gatherer;
import org.jspecify.annotations.Nullable;

/**
 * One stream's job, and the state of its gatherer. The stream's thread queues elements for the job, and pushes the results
 * that the job's sink has queued in input order.
 *
 * <p>A gatherer is not notified if its upstream throws, and the job then runs what it has accepted. So the stream's thread
 * waits until the job has taken each element. Only while those waits are short does it queue more, since waking a thread for
 * each element would cost more than such calls do.
 */
public final class GathererJob<R extends @Nullable Object> {
    private static final int MAX_PREFETCH = 512;
    private static final int PREFETCH_GROWTH_FACTOR = 8;
    private static final long SHORT_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    /** Looking for results after each element of a fast upstream would contend with the job for their cache lines. */
    private static final long POLL_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(10);
    /** Bounds the wait for cancelled calls, which may ignore their interrupt. */
    private static final long TERMINATION_TIMEOUT_MILLIS = 200;

    private final int bufferSize;
    private final boolean fillsBuffer;
    private final WakeupSignal progress = new WakeupSignal(POLL_INTERVAL_NANOS);
    private final Queue<Optional<R>> results = new ConcurrentLinkedQueue<>();
    private final GathererInputSource source = new GathererInputSource(progress);
    private final JobExecution<R, @Nullable Void> execution;
    private final JobFuture future;

    private int prefetch = 1;
    private long acceptedCount;
    private long pushedCount;
    // The time of the last look at the job, and what it had taken by then.
    private long lastPollNanos = System.nanoTime() - POLL_INTERVAL_NANOS;
    private long knownTakenCount;
    private boolean closed;

    @SuppressWarnings("FutureReturnValueIgnored")
    public GathererJob(JobOptions options, Function<?, ? extends CompletionStage<?>> operation, int bufferSize) {
        this.bufferSize = bufferSize;
        fillsBuffer = options.sortsInputs;
        InOrderSink<R> sink = new InOrderSink<R>(bufferSize, this::queueResult, Long.MAX_VALUE) {
            // The stream reads no result that it has pushed while its thread waits for the job.
            @Override
            public boolean holdsResult(long index) {
                return progress.hasWaiter() || super.holdsResult(index);
            }
        };
        execution = new JobExecution<R, @Nullable Void>(options, source, operation, sink);
        future = new JobFuture(execution);
        future.whenComplete((_, _) -> progress.signal());
        execution.start(future);
    }

    /** Returns whether it takes more elements. */
    public boolean integrate(@Nullable Object element, Gatherer.Downstream<? super R> downstream) {
        if (closed) {
            return false;
        }
        source.add(element);
        acceptedCount++;
        if ((!fillsBuffer || isBufferFull()) && source.clearAwaiting()) {
            execution.wake();
        }
        long nowNanos = System.nanoTime();
        if (nowNanos - lastPollNanos < POLL_INTERVAL_NANOS && !isBufferFull() && !isPrefetchFull()) {
            return true;
        }
        knownTakenCount = source.getTakenCount();
        boolean awaitsJob = isPrefetchFull();
        long minTakenCount = awaitsJob ? acceptedCount - prefetch / 2 : 0;
        boolean continues = pushUntil(() -> !isBufferFull() && source.getTakenCount() >= minTakenCount, downstream);
        lastPollNanos = System.nanoTime();
        if (lastPollNanos - nowNanos > SHORT_WAIT_NANOS) {
            prefetch = 1;
        } else if (awaitsJob) {
            prefetch = Math.min(PREFETCH_GROWTH_FACTOR * prefetch, MAX_PREFETCH);
        }
        return continues;
    }

    public void finish(Gatherer.Downstream<? super R> downstream) {
        if (closed) {
            return;
        }
        if (downstream.isRejecting()) {
            cancelJob();
        } else {
            source.markEnded();
            execution.wake();
            pushUntil(() -> false, downstream);
        }
    }

    /** Pushes results until the condition holds and returns true, or until the job or the downstream ends. */
    private boolean pushUntil(BooleanSupplier condition, Gatherer.Downstream<? super R> downstream) {
        try {
            while (!Thread.interrupted()) {
                // Read first: a job that is done has queued all its results.
                boolean done = future.isDone();
                if (!pushResults(downstream)) {
                    cancelJob();
                    return false;
                }
                if (done) {
                    rethrowFailure();
                    return false;
                }
                if (condition.getAsBoolean()) {
                    return true;
                }
                progress.awaitCondition(() -> !results.isEmpty() || future.isDone() || condition.getAsBoolean());
            }
            throw new InterruptedException();
        } catch (InterruptedException e) {
            cancelJob();
            Thread.currentThread().interrupt();
            throw (CancellationException) new CancellationException("the stream's thread was interrupted").initCause(e);
        } catch (RuntimeException | Error e) {
            cancelJob();
            throw e;
        }
    }

    @SuppressWarnings("NullAway") // An empty result stands for a null R.
    private boolean pushResults(Gatherer.Downstream<? super R> downstream) {
        while (!results.isEmpty()) {
            pushedCount++;
            if (!downstream.push(results.remove().orElse(null))) {
                return false;
            }
        }
        return true;
    }

    private void rethrowFailure() {
        switch (future.handle((_, error) -> error).join()) {
            case null -> {}
            case RuntimeException e -> throw e;
            case Error e -> throw e;
            case Throwable e -> throw new CompletionException(e);
        }
    }

    private void cancelJob() {
        closed = true;
        future.cancel(true);
        CompletableFuture<?> termination = TaskFutures.getPendingTermination(future);
        if (termination != null) {
            termination
                    .handle((_, _) -> true)
                    .completeOnTimeout(false, TERMINATION_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    private void queueResult(R result) {
        results.add(Optional.ofNullable(result));
        progress.signal();
    }

    private boolean isPrefetchFull() {
        return !fillsBuffer && acceptedCount - knownTakenCount >= prefetch;
    }

    private boolean isBufferFull() {
        return acceptedCount - pushedCount >= bufferSize;
    }
}
