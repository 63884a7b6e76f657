package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import dev.inflight.internal.sink.InOrderSink;
import dev.inflight.internal.source.InputSource;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Gatherer;
import org.jspecify.annotations.Nullable;

/**
 * One stream's job, its source, and the state of its gatherer. The stream's thread queues elements for the job, and pushes the
 * results that the job's sink has queued in input order.
 *
 * <p>A gatherer is not notified if its upstream throws, and the job then runs what it has accepted. So the stream's thread
 * waits until the job has taken each element, unless the job orders a buffer's elements by cost. Only while those waits are
 * short does it queue more, since waking a thread for each element would cost more than such calls do.
 */
public final class GathererJob<R extends @Nullable Object> extends InputSource {
    private static final int MAX_PREFETCH = 512;
    private static final long SHORT_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    /** Bounds the wait for cancelled calls, which may ignore their interrupt. */
    private static final long TERMINATION_TIMEOUT_MILLIS = 200;

    private final int bufferSize;
    private final boolean fillsBuffer;
    private final Queue<Optional<Object>> elements = new ConcurrentLinkedQueue<>();
    private final Queue<Optional<R>> results = new ConcurrentLinkedQueue<>();
    /** Wakes the stream's thread. A ForkJoinPool compensates for a worker that waits on this, but not on a semaphore. */
    private final BlockingQueue<Boolean> progress = new ArrayBlockingQueue<>(1);

    private final CancellableTaskFuture<@Nullable Void> future = new CancellableTaskFuture<>();
    private final JobExecution<R, @Nullable Void> execution;
    private final AtomicInteger untakenCount = new AtomicInteger();
    // Only the stream's thread writes these.
    private int unpushedCount;
    private int prefetch = 1;
    private boolean closed;
    private volatile boolean waiting;
    private volatile boolean ended;

    @SuppressWarnings("FutureReturnValueIgnored")
    public GathererJob(JobOptions options, Function<?, ? extends CompletionStage<?>> operation, int bufferSize) {
        this.bufferSize = bufferSize;
        fillsBuffer = options.startOrder == JobOptions.StartOrder.COST;
        InOrderSink<R> sink = new InOrderSink<R>(bufferSize, this::queueResult, Long.MAX_VALUE) {
            // The stream reads no result that it has pushed while its thread waits for the job.
            @Override
            public boolean holdsResult(long index) {
                return waiting || super.holdsResult(index);
            }
        };
        execution = new JobExecution<>(options, this, operation, sink);
        future.whenComplete((_, _) -> progress.offer(true));
        execution.start(future, _ -> null);
    }

    /** Returns whether it takes more elements. */
    public boolean integrate(@Nullable Object element, Gatherer.Downstream<? super R> downstream) {
        if (closed) {
            return false;
        }
        elements.add(Optional.ofNullable(element));
        unpushedCount++;
        boolean wasEmpty = untakenCount.getAndIncrement() == 0;
        if (fillsBuffer ? unpushedCount == bufferSize : wasEmpty) {
            execution.wake();
        }
        if (fillsBuffer || untakenCount.get() < prefetch) {
            return pushUntil(() -> unpushedCount < bufferSize, downstream);
        }
        long startNanos = System.nanoTime();
        boolean continues =
                pushUntil(() -> unpushedCount < bufferSize && untakenCount.get() <= prefetch / 2, downstream);
        prefetch = System.nanoTime() - startNanos > SHORT_WAIT_NANOS ? 1 : Math.min(2 * prefetch, MAX_PREFETCH);
        return continues;
    }

    public void finish(Gatherer.Downstream<? super R> downstream) {
        if (!closed && downstream.isRejecting()) {
            cancelJob();
        } else if (!closed) {
            ended = true;
            execution.wake();
            pushUntil(() -> false, downstream);
        }
    }

    @Override
    protected boolean isInputAvailable() {
        return untakenCount.get() > 0;
    }

    @Override
    protected @Nullable Object takeInput() {
        Object element = elements.remove().orElse(null);
        untakenCount.decrementAndGet();
        progress.offer(true);
        return element;
    }

    @Override
    protected boolean hasEnded() {
        return ended && elements.isEmpty();
    }

    /** Pushes results until the condition holds and returns true, or until the job or the downstream ends. */
    @SuppressWarnings("NullAway") // An empty result stands for a null R.
    private boolean pushUntil(BooleanSupplier condition, Gatherer.Downstream<? super R> downstream) {
        try {
            while (!Thread.interrupted()) {
                // Read first: a job that is done has queued all its results.
                boolean done = future.isDone();
                for (; !results.isEmpty(); unpushedCount--) {
                    if (!downstream.push(results.remove().orElse(null))) {
                        cancelJob();
                        return false;
                    }
                }
                if (done) {
                    return switch (Stages.getError(future)) {
                        case null -> false;
                        case RuntimeException e -> throw e;
                        case Error e -> throw e;
                        case Throwable e -> throw new CompletionException(e);
                    };
                }
                if (condition.getAsBoolean()) {
                    return true;
                }
                waiting = true;
                progress.take();
                waiting = false;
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

    private void cancelJob() {
        closed = true;
        execution.fail(new CancellationException());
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
        progress.offer(true);
    }
}
