package dev.inflight;

import dev.inflight.internal.job.JobOptions;
import dev.inflight.internal.job.JobOptions.StartOrder;
import dev.inflight.internal.schedule.AwaitEachSchedule;
import dev.inflight.internal.schedule.BatchSchedule;
import dev.inflight.internal.schedule.ChainSchedule;
import dev.inflight.internal.schedule.LongestFirstSchedule;
import dev.inflight.internal.schedule.PoolSchedule;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.schedule.WindowSchedule;
import dev.inflight.internal.source.InputSource;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * A rule for when the next of many asynchronous operations starts. When in doubt, use {@link #pool(int)}:
 *
 * <pre>{@code
 * CompletableFuture<List<Response>> pages = Strategy.pool(20).map(urls, url -> fetch(url));
 * }</pre>
 *
 * <p>{@link StrategyFor} has the options, the methods that run a job, and the contract they keep.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Strategy extends StrategyFor<@Nullable Object> {
    /** How many second attempts {@code poolHedged} may make for each input started, unless it is told otherwise. */
    public static final double DEFAULT_EXTRA_CALLS = 0.1;

    private Strategy(JobOptions options) {
        super(options);
    }

    /** Starts an input when the previous one has finished, its retries included. */
    public static Strategy sequential() {
        return batches(1);
    }

    /** Starts every operation at once and awaits them one by one, so a failure shows when its turn comes. */
    public static Strategy awaitEach() {
        return create(Integer.MAX_VALUE, AwaitEachSchedule::new);
    }

    /** Starts every operation at once and awaits them together, so a failure shows at once. */
    public static Strategy allAtOnce() {
        return pool(Integer.MAX_VALUE);
    }

    /**
     * Starts a group of {@code limit} operations when the whole previous group has finished.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public static Strategy batches(int limit) {
        return create(limit, source -> new BatchSchedule(source, limit));
    }

    /**
     * Starts an operation when everything up to {@code limit} inputs before it has finished.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public static Strategy window(int limit) {
        return create(limit, source -> new WindowSchedule(source, limit));
    }

    /**
     * Runs {@code limit} lanes, each of which prefetches its next input as it starts the current one. Operations may start
     * out of input order.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public static Strategy chain(int limit) {
        return new Strategy(new JobOptions(limit, source -> new ChainSchedule(source, limit), StartOrder.LANE));
    }

    /**
     * Keeps {@code limit} operations in flight: starts one when any other finishes.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public static Strategy pool(int limit) {
        return create(limit, PoolSchedule::new);
    }

    /** A pool with no limit of its own, {@linkplain #limitedBy limited by} one that other jobs and single calls share. */
    public static Strategy pool(SharedLimit limit) {
        return allAtOnce().limitedBy(limit);
    }

    /**
     * A pool for <em>idempotent</em> operations that makes a second attempt once the first is older than {@code age}.
     * The first success wins. The other attempt keeps its slot until it ends or a minute has passed, though the job does not wait for it; see
     * {@link #cancellingLosers}. An input fails when no attempt at it is left in flight; a failure alone never causes a
     * second attempt. Second attempts count against the limit and go ahead of new inputs. There are at most {@link
     * #DEFAULT_EXTRA_CALLS} for each input started, but even the shortest job may make one.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1 or {@code age} is not positive
     */
    public static Strategy poolHedged(int limit, Duration age) {
        return new Strategy(pool(limit).options.withHedging(age, DEFAULT_EXTRA_CALLS));
    }

    /**
     * {@link #poolHedged(int, Duration)}, {@linkplain #timedBy timed by} {@code timer}.
     *
     * @throws IllegalArgumentException as {@link #poolHedged(int, Duration)} and {@link #timedBy} do
     */
    public static Strategy poolHedged(int limit, Duration age, ScheduledExecutorService timer) {
        return poolHedged(limit, age).timedBy(timer);
    }

    /**
     * {@link #poolHedged(int, Duration, ScheduledExecutorService)} with another cap on second attempts.
     *
     * @param extraCalls a share, from 0 to 1, of the inputs started so far
     * @throws IllegalArgumentException also if {@code extraCalls} is outside its range
     */
    public static Strategy poolHedged(int limit, Duration age, ScheduledExecutorService timer, double extraCalls) {
        return new Strategy(pool(limit).options.withHedging(age, extraCalls)).timedBy(timer);
    }

    /**
     * A pool that starts the inputs with the highest estimated cost first, so that no long one is left for the end.
     * Results keep input order. It reads all inputs before it starts any, and asks for each one's cost once. With a
     * buffer, it orders what the buffer lets it read.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    @SuppressWarnings("unchecked") // The strategy takes only inputs of type T.
    public static <T extends @Nullable Object> StrategyFor<T> poolLongestFirst(
            int limit, ToDoubleFunction<? super T> cost) {
        var getCost = (ToDoubleFunction<@Nullable Object>) Objects.requireNonNull(cost, "cost");
        return new StrategyFor<>(
                new JobOptions(limit, source -> new LongestFirstSchedule(source, getCost), StartOrder.COST));
    }

    private static Strategy create(int limit, Function<InputSource, Schedule> createSchedule) {
        return new Strategy(new JobOptions(limit, createSchedule, StartOrder.INPUT));
    }

    @Override
    public Strategy limitedBy(SharedLimit limit) {
        return new Strategy(super.limitedBy(limit).options);
    }

    @Override
    public Strategy timeout(Duration timeout) {
        return new Strategy(super.timeout(timeout).options);
    }

    @Override
    public Strategy startingOn(Executor executor) {
        return new Strategy(super.startingOn(executor).options);
    }

    @Override
    public Strategy retrying(int attempts) {
        return new Strategy(super.retrying(attempts).options);
    }

    @Override
    public Strategy retrying(int attempts, Predicate<? super Throwable> filter) {
        return new Strategy(super.retrying(attempts, filter).options);
    }

    @Override
    public Strategy cancellingLosers() {
        return new Strategy(super.cancellingLosers().options);
    }

    @Override
    public Strategy timedBy(ScheduledExecutorService timer) {
        return new Strategy(super.timedBy(timer).options);
    }

    @Override
    public Strategy withRetryPolicy(RetryPolicy policy) {
        return new Strategy(super.withRetryPolicy(policy).options);
    }

    @Override
    public Strategy withScopedValues(ScopedValue<?>... values) {
        return new Strategy(super.withScopedValues(values).options);
    }
}
