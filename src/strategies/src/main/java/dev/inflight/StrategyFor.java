package dev.inflight;

import dev.inflight.internal.checkpoint.CheckpointInputSource;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.job.GathererJob;
import dev.inflight.internal.job.InOrderSubscription;
import dev.inflight.internal.job.JobExecution;
import dev.inflight.internal.job.JobOptions;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.sink.CompletionOrderSink;
import dev.inflight.internal.sink.DiscardingSink;
import dev.inflight.internal.sink.InOrderSink;
import dev.inflight.internal.sink.JobRecord;
import dev.inflight.internal.sink.ListSink;
import dev.inflight.internal.sink.ResultSink;
import dev.inflight.internal.source.InputSource;
import dev.inflight.internal.source.IteratorInputSource;
import dev.inflight.internal.source.PublisherInputSource;
import dev.inflight.internal.source.WorkQueueInputSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Gatherer;
import org.jspecify.annotations.Nullable;

/**
 * A strategy for inputs of type {@code I}; a {@link Strategy} is one for inputs of any type. It is immutable, reusable
 * and safe to nest, and its limit holds per job. An option gives a new strategy, and rejects a value or a mix that makes
 * no sense with an {@link IllegalArgumentException}.
 *
 * <p><b>Threads.</b> No method blocks. The first operations run on the calling thread, and each later one on a thread
 * that completed an earlier stage of the job, or on a library thread if it had to wait for a time or a permit. So an
 * operation must return its stage without blocking; see {@link Blocking}. A thread goes on starting operations while
 * there is room: if stages end as fast as they start, the caller starts all. Inputs are pulled lazily. The iterator, the
 * operation and the listener are never entered by two threads at once, and each call to them sees the effects of the one
 * before. Stack depth is constant.
 *
 * <p><b>Slots.</b> A call keeps its slot in the limit until its stage is complete and, for {@link Blocking}, until its
 * function has returned.
 *
 * <p><b>Failure.</b> An attempt fails when its stage fails or is cancelled, or when the operation throws or returns
 * {@code null}. A {@link ThrottledException} is no failure. A job that fails starts nothing more and cancels its stages
 * in flight. {@link Job} says how to stop a job, and how to learn what became of its inputs.
 *
 * @param <I> the type that inputs must have
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public sealed class StrategyFor<I extends @Nullable Object> permits Strategy {
    /** Makes the output that a job's listener has written durable; see {@link #withCheckpoint}. */
    @FunctionalInterface
    public interface Flush {
        /** Returns once the output survives the end of the process. */
        void flush() throws Exception;
    }

    final JobOptions options;

    StrategyFor(JobOptions options) {
        this.options = options;
    }

    /**
     * Each attempt also needs a permit from {@code limit}.
     *
     * @throws IllegalArgumentException if the strategy has a shared limit already
     */
    public StrategyFor<I> limitedBy(SharedLimit limit) {
        return new StrategyFor<>(
                options.withLimiter(Objects.requireNonNull(limit, "limit").limiter, limit.callOptions.priority()));
    }

    /**
     * Cancels an attempt that has run for {@code timeout}, and fails it with a {@link
     * java.util.concurrent.TimeoutException}. Time spent waiting for a slot does not count.
     *
     * @throws IllegalArgumentException if {@code timeout} is not positive
     */
    public StrategyFor<I> timeout(Duration timeout) {
        return new StrategyFor<>(options.withTimeout(timeout));
    }

    /**
     * Runs the job's iterator, operation, listeners and flush only in tasks of {@code executor}, still one at a time. They may
     * then block, which delays only this job, and an executor that propagates context carries it to all of them. A {@link
     * Blocking} function still runs elsewhere. If the executor rejects a task, the job fails.
     */
    public StrategyFor<I> startingOn(Executor executor) {
        return new StrategyFor<>(options.withExecutor(executor));
    }

    /**
     * Gives an input up to {@code attempts} attempts in all. It is the short form of {@link #withRetryPolicy}.
     *
     * @throws IllegalArgumentException if {@code attempts} is below 1
     */
    public StrategyFor<I> retrying(int attempts) {
        return withRetryPolicy(RetryPolicy.ofAttempts(attempts));
    }

    /**
     * Like {@link #retrying(int)}, for the failures that {@code filter} accepts.
     *
     * @throws IllegalArgumentException if {@code attempts} is below 1
     */
    public StrategyFor<I> retrying(int attempts, Predicate<? super Throwable> filter) {
        return withRetryPolicy(RetryPolicy.ofAttempts(attempts).withFilter(filter));
    }

    /**
     * Repeats calls that fail or are throttled as {@code policy} says. The wait before a retry holds no slot, and each
     * attempt needs a permit of its own. Every input gets all its attempts. In an outage the job starts fewer calls and
     * keeps its retries until a call succeeds again. Settings that {@code policy} leaves at their default keep their earlier value.
     */
    public StrategyFor<I> withRetryPolicy(RetryPolicy policy) {
        return new StrategyFor<>(options.withRetryPolicy(earlier -> earlier.withChangesOf(policy)));
    }

    /**
     * Binds each of {@code values}, as it is bound where the run method is called, in the job's operations, {@link
     * Blocking} functions, iterator and listener, on whatever thread they run.
     */
    public StrategyFor<I> withScopedValues(ScopedValue<?>... values) {
        return new StrategyFor<>(options.withScopedValues(List.of(values)));
    }

    /**
     * For {@code poolHedged}: cancels the attempt that loses, which frees its slot. Use it only if cancelling really
     * stops the work, or the server will see more calls than the limit.
     *
     * @throws IllegalArgumentException if the strategy does not hedge
     */
    public StrategyFor<I> cancellingLosers() {
        return new StrategyFor<>(options.withLosersCancelled());
    }

    /**
     * Takes time and threads from {@code timer}, such as a test's simulated clock, instead of the library's own.
     *
     * @throws IllegalArgumentException if the timer's time cannot be read from the delay of a cancelled task
     */
    public StrategyFor<I> timedBy(ScheduledExecutorService timer) {
        return new StrategyFor<>(options.withTimer(timer));
    }

    /** Says what each attempt at an input costs of the shared limit's {@linkplain SharedLimit.Builder#budget budget}. */
    @SuppressWarnings("unchecked") // The new strategy takes only inputs of type T.
    public final <T extends I> StrategyFor<T> weighing(ToLongFunction<? super T> weight) {
        return new StrategyFor<>(options.withWeigher((ToLongFunction<@Nullable Object>) weight));
    }

    /**
     * Records the id of each input that succeeds in the file at {@code path}, and skips the inputs whose ids the file had when
     * the job started. An id is written only after a call of {@code flush} that began after the input's listener had returned.
     * The job flushes after as many successes as its limit, or after a second, and at its end; never during the listener. A
     * flush that throws fails the job, and nothing more is recorded. After the process is killed, a rerun loses no input and
     * repeats at most twice the limit; {@link #forEachInOrder} also repeats the calls whose results were in its buffer.
     *
     * <p>It is for {@link #forEach}, {@link #forEachOutcome} and {@link #forEachInOrder}; the other run methods reject it.
     * Inputs with equal ids all run, and a rerun skips them all if one has succeeded. The job fails with a {@link
     * java.nio.file.FileSystemException} if the file is in use, is not a checkpoint or cannot be written. If {@code getId}
     * throws or returns {@code null}, the job fails as if the iterator had thrown.
     *
     * @throws IllegalArgumentException if the strategy has a checkpoint already
     */
    @SuppressWarnings("unchecked") // The new strategy takes only inputs of type T.
    public final <T extends I> StrategyFor<T> withCheckpoint(
            Path path, Function<? super T, String> getId, Flush flush) {
        return new StrategyFor<>(options.withCheckpoint(new CheckpointInputSource.Settings(
                Objects.requireNonNull(path, "path"),
                (Function<@Nullable Object, String>) Objects.requireNonNull(getId, "getId"),
                Objects.requireNonNull(flush, "flush"))));
    }

    /**
     * {@link #perKey(Function, int, int)} that reads a collection without a bound, and other inputs 10,000 ahead.
     *
     * @throws IllegalArgumentException as {@link #perKey(Function, int, int)} does
     */
    public final <T extends I> StrategyFor<T> perKey(Function<? super T, ?> key, int limit) {
        return withKeying(key, limit, 0, null);
    }

    /**
     * Keeps at most {@code limit} in flight for each key, and starts any input whose key has a free slot. Inputs with equal
     * keys start in input order, and one that waits for a retry keeps its slot in its key, except in an outage if {@code limit}
     * exceeds 1. Keys take turns. A {@link
     * ThrottledException} affects its key alone, unless the job has a {@link SharedLimit}.
     *
     * @param readAhead how many inputs may wait while later ones are read
     * @throws IllegalArgumentException if a number is below 1, or the strategy has keys already or starts inputs out of order
     */
    public final <T extends I> StrategyFor<T> perKey(Function<? super T, ?> key, int limit, int readAhead) {
        return withKeying(key, limit, Preconditions.requirePositive("readAhead", readAhead), null);
    }

    /**
     * Each attempt also needs a permit from {@code limit} for its key. A key that waits holds no slot of the job, and the
     * wait is outside the timeout. Inputs with equal keys start in input order, and keys take turns.
     *
     * @throws IllegalArgumentException as {@link #perKey(Function, int, int)} does
     */
    public final <T extends I, K extends @Nullable Object> StrategyFor<T> perKey(
            Function<? super T, ? extends K> key, KeyedLimit<K> limit) {
        return withKeying(key, Integer.MAX_VALUE, 0, Objects.requireNonNull(limit, "limit").limiter);
    }

    /**
     * {@link #perKey(Function, KeyedLimit)} with a bound on the inputs that may wait while later ones are read.
     *
     * @throws IllegalArgumentException as {@link #perKey(Function, int, int)} does
     */
    public final <T extends I, K extends @Nullable Object> StrategyFor<T> perKey(
            Function<? super T, ? extends K> key, KeyedLimit<K> limit, int readAhead) {
        Preconditions.requirePositive("readAhead", readAhead);
        return withKeying(key, Integer.MAX_VALUE, readAhead, Objects.requireNonNull(limit, "limit").limiter);
    }

    /**
     * Gives the results in input order, {@code null}s included, in an unmodifiable list. The first failure, of an input
     * or of the iterator, stops the job and fails the future with that cause.
     *
     * @throws IllegalArgumentException if the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, List<R>> map(
            Iterable<? extends T> inputs, Function<? super T, ? extends CompletionStage<? extends R>> operation) {
        options.rejectCheckpoint("map");
        ListSink<R> sink = new ListSink<>(inputs, 0, true);
        return run(
                new IteratorInputSource(inputs),
                operation,
                sink,
                record -> record.stopCause() == null ? sink.getValues() : null);
    }

    /** Like {@link #map}, but keeps no results, so memory does not grow with the number of inputs. */
    public final <T extends I> Job<T, @Nullable Object, @Nullable Void> forEach(
            Iterable<? extends T> inputs, Function<? super T, ? extends CompletionStage<?>> operation) {
        return runWithoutResult(new IteratorInputSource(inputs), operation, new DiscardingSink());
    }

    /**
     * Gives every input its value or its error, however many fail.
     *
     * @throws IllegalArgumentException if the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, Outcomes<T, R>> mapOutcomes(
            Iterable<? extends T> inputs, Function<? super T, ? extends CompletionStage<? extends R>> operation) {
        return mapOutcomes(inputs, operation, Long.MAX_VALUE);
    }

    /**
     * Gives every input its value or its error, unless more than {@code maxFailures} fail. Then the job stops, and
     * the future still completes normally with {@linkplain Outcomes#finished() what it has}. An end that was not asked for,
     * as when the iterator throws or the limit gives up, fails the future; the {@link Job#ledger} keeps what finished.
     *
     * @throws IllegalArgumentException if {@code maxFailures} is negative, or the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, Outcomes<T, R>> mapOutcomes(
            Iterable<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            long maxFailures) {
        options.rejectCheckpoint("mapOutcomes");
        ListSink<R> sink = new ListSink<>(inputs, maxFailures, false);
        return run(new IteratorInputSource(inputs), operation, sink, Outcomes<T, R>::new);
    }

    /** Hands each outcome to {@code listener} as it finishes, however many fail, and keeps none. */
    public final <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> forEachOutcome(
            Iterable<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            Consumer<? super Outcome<T, R>> listener) {
        return forEachOutcome(inputs, operation, Long.MAX_VALUE, listener);
    }

    /**
     * Hands each outcome to {@code listener} as it finishes, and keeps none. When more than {@code maxFailures} fail,
     * or the iterator or the listener throws, the job stops and the future fails with that error.
     *
     * @throws IllegalArgumentException if {@code maxFailures} is negative
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> forEachOutcome(
            Iterable<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            long maxFailures,
            Consumer<? super Outcome<T, R>> listener) {
        Objects.requireNonNull(listener, "listener");
        var sink = new CompletionOrderSink<R>(maxFailures, true, outcome -> listener.accept(new Outcome<>(outcome)));
        return runWithoutResult(new IteratorInputSource(inputs), operation, sink);
    }

    /**
     * Hands the results to {@code consumer} in input order, and keeps the limit filled while results wait behind a slow
     * call. The first failure stops the job, as in {@link #map}.
     *
     * @param buffer the most inputs that may be started and not yet delivered
     * @throws IllegalArgumentException if {@code buffer} is below 1
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> forEachInOrder(
            Iterable<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            int buffer,
            Consumer<? super R> consumer) {
        Preconditions.requirePositive("buffer", buffer);
        Objects.requireNonNull(consumer, "consumer");
        return runWithoutResult(
                new IteratorInputSource(inputs), operation, new InOrderSink<>(buffer, consumer, Long.MAX_VALUE));
    }

    /**
     * {@link #forEachInOrder} as a publisher. Each subscriber gets a job of its own, which runs at most {@code buffer}
     * inputs ahead of what it has delivered. Cancelling the subscription cancels the job. A {@code null} result fails it.
     *
     * @throws IllegalArgumentException if {@code buffer} is below 1, or the strategy has a checkpoint
     */
    public final <T extends I, R> Flow.Publisher<R> publishInOrder(
            Iterable<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            int buffer) {
        Objects.requireNonNull(inputs, "inputs");
        options.rejectCheckpoint("publishInOrder");
        return publish(() -> new IteratorInputSource(inputs), operation, buffer);
    }

    /**
     * {@link #publishInOrder} for inputs that come from a publisher. It requests at most 64 more than it has read.
     *
     * @throws IllegalArgumentException as {@link #publishInOrder} does
     */
    public final <T extends I, R> Flow.Publisher<R> transformInOrder(
            Flow.Publisher<? extends T> inputs,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            int buffer) {
        Objects.requireNonNull(inputs, "inputs");
        options.rejectCheckpoint("transformInOrder");
        return publish(() -> new PublisherInputSource(inputs, buffer), operation, buffer);
    }

    /**
     * {@link #forEachInOrder} as a stream operation. Each stream gets a job of its own. The stream's thread blocks while the
     * job can take no element, and pushes the results, {@code null}s included.
     *
     * <p>The first failure is thrown on that thread, a checked one as the cause of a {@link
     * java.util.concurrent.CompletionException}. An interrupt throws a {@link java.util.concurrent.CancellationException}
     * and stays set. Both, like a short-circuit or an exception downstream, cancel the calls in flight and wait up to 200 ms
     * for them to terminate. If the upstream throws, the calls for the elements already accepted run to their end.
     *
     * <p>A parallel stream has one job and one limit too, and keeps its order. It gathers all elements before a later
     * operation can short-circuit, so it must be finite.
     *
     * @param bufferSize the most elements that may be accepted and not yet pushed
     * @throws IllegalArgumentException if {@code bufferSize} is below 1, or the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Gatherer<T, ?, R> toGatherer(
            Function<? super T, ? extends CompletionStage<? extends R>> operation, int bufferSize) {
        Preconditions.requirePositive("bufferSize", bufferSize);
        Objects.requireNonNull(operation, "operation");
        options.rejectCheckpoint("toGatherer");
        JobOptions prepared = options.prepare();
        // Prepared again, so that scoped values come from the stream's thread if they are bound there.
        return Gatherer.ofSequential(
                () -> new GathererJob<R>(prepared.prepare(), operation, bufferSize),
                GathererJob::integrate,
                GathererJob::finish);
    }

    /**
     * Runs a job in which each result may add inputs, as in pagination or a crawl. It ends when nothing is queued or in
     * flight, and the first failure stops it. {@code getChildren} is called like a listener, so it needs no lock to skip
     * inputs that it has seen. What it returns is read lazily.
     *
     * @throws IllegalArgumentException if the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> forEachRecursively(
            Iterable<? extends T> roots,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            Function<? super R, ? extends Iterable<? extends T>> getChildren) {
        return runRecursively(roots, operation, getChildren, null);
    }

    /**
     * {@link #forEachRecursively(Iterable, Function, Function)} that goes on after failures, and hands each outcome over.
     *
     * @throws IllegalArgumentException if the strategy has a checkpoint
     */
    public final <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> forEachRecursively(
            Iterable<? extends T> roots,
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            Function<? super R, ? extends Iterable<? extends T>> getChildren,
            Consumer<? super Outcome<T, R>> listener) {
        return runRecursively(roots, operation, getChildren, Objects.requireNonNull(listener, "listener"));
    }

    /** Without a listener, the first failure ends the job. */
    private <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> runRecursively(
            Iterable<?> roots,
            Function<?, ? extends CompletionStage<?>> operation,
            Function<? super R, ? extends Iterable<?>> getChildren,
            @Nullable Consumer<? super Outcome<T, R>> listener) {
        options.rejectCheckpoint("forEachRecursively");
        Objects.requireNonNull(getChildren, "getChildren");
        WorkQueueInputSource source = new WorkQueueInputSource(roots);
        ResultSink<R> sink =
                new CompletionOrderSink<>(listener == null ? 0 : Long.MAX_VALUE, listener != null, result -> {
                    Outcome<T, R> outcome = new Outcome<>(result);
                    Runnable deliver = listener == null ? () -> {} : () -> listener.accept(outcome);
                    source.addChildren(outcome.succeeded() ? getChildren.apply(outcome.value()) : List.of(), deliver);
                });
        return runWithoutResult(source, operation, sink);
    }

    @SuppressWarnings("unchecked") // The new strategy takes only inputs of type T.
    private <T extends I> StrategyFor<T> withKeying(
            Function<? super T, ?> key, int limit, int readAhead, @Nullable KeyedLimiter limiter) {
        Function<@Nullable Object, ?> getKey = (Function<@Nullable Object, ?>) Objects.requireNonNull(key, "key");
        Preconditions.requirePositive("the limit per key", limit);
        return new StrategyFor<>(options.withKeying(new JobOptions.Keying(getKey, limit, readAhead, limiter)));
    }

    private <R> Flow.Publisher<R> publish(
            Supplier<InputSource> createSource, Function<?, ? extends CompletionStage<?>> operation, int buffer) {
        Preconditions.requirePositive("buffer", buffer);
        Objects.requireNonNull(operation, "operation");
        JobOptions prepared = options.prepare();
        return subscriber ->
                new InOrderSubscription<R>(prepared, createSource.get(), operation, buffer, subscriber).start();
    }

    private <T extends I, R extends @Nullable Object> Job<T, R, @Nullable Void> runWithoutResult(
            InputSource inputs, Function<?, ? extends CompletionStage<?>> operation, ResultSink<R> sink) {
        return run(inputs, operation, sink, _ -> null);
    }

    private <T extends I, R extends @Nullable Object, V extends @Nullable Object> Job<T, R, V> run(
            InputSource inputs,
            Function<?, ? extends CompletionStage<?>> operation,
            ResultSink<R> sink,
            Function<JobRecord<R>, @Nullable V> createResult) {
        JobExecution<R, V> execution =
                new JobExecution<>(options.prepare(), options.applyCheckpoint(inputs), operation, sink);
        Job<T, R, V> job = new Job<>(execution);
        execution.start(job, createResult);
        return job;
    }
}
