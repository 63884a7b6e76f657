package dev.inflight.internal.job;

import dev.inflight.RetryPolicy;
import dev.inflight.internal.checkpoint.CheckpointInputSource;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.schedule.Schedule;
import dev.inflight.internal.source.InputSource;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that a strategy has been given. Each change checks itself and returns a copy, so options never change. */
public final class JobOptions implements Cloneable {
    /** What orders a schedule's starts. One that orders by cost needs many inputs at once. */
    public enum StartOrder {
        INPUT,
        LANE,
        COST
    }

    /** When a call gets a second attempt, and how many such calls there may be for each input started. */
    record Hedging(long ageNanos, double extraCalls) {}

    /**
     * How inputs are partitioned.
     *
     * @param readAhead the bound on waiting inputs, or 0 for the default
     * @param limiter the limits that the keys share with other jobs, if any
     */
    public record Keying(
            Function<@Nullable Object, ?> getKey,
            int limit,
            int readAhead,
            @Nullable KeyedLimiter limiter) {}

    final int limit;
    final Function<InputSource, Schedule> createSchedule;
    final StartOrder startOrder;

    @Nullable
    Hedging hedging;

    boolean cancelsLosers;

    @Nullable
    Limiter limiter;

    int priority;
    /** 0 for none. */
    long timeoutNanos;

    @Nullable
    Executor executor;

    RetryPolicy retryPolicy = RetryPolicy.DEFAULT;

    @Nullable
    ToLongFunction<@Nullable Object> weigher;

    @Nullable
    Keying keying;
    /** The values of {@code scopedValues} where the job was started. */
    ScopedValue.@Nullable Carrier bindings;

    private List<ScopedValue<?>> scopedValues = List.of();
    private @Nullable Clock clock;
    private CheckpointInputSource.@Nullable Settings checkpoint;

    public JobOptions(int limit, Function<InputSource, Schedule> createSchedule, StartOrder startOrder) {
        this.limit = Preconditions.requirePositive("limit", limit);
        this.createSchedule = createSchedule;
        this.startOrder = startOrder;
    }

    public JobOptions withHedging(Duration age, double extraCalls) {
        Preconditions.checkArgument(
                extraCalls >= 0 && extraCalls <= 1, "extraCalls must be from 0 to 1, but was " + extraCalls);
        return withChange(
                copy -> copy.hedging = new Hedging(Preconditions.requirePositiveNanos("age", age), extraCalls));
    }

    public JobOptions withLosersCancelled() {
        Preconditions.checkArgument(
                hedging != null, "cancellingLosers needs poolHedged, as no other strategy has losers");
        return withChange(copy -> copy.cancelsLosers = true);
    }

    public JobOptions withLimiter(Limiter shared, int sharedPriority) {
        Preconditions.checkArgument(
                limiter == null,
                "the strategy has a SharedLimit already; give one limit all the parts with its builder");
        return withChange(copy -> copy.limiter = shared).withChange(copy -> copy.priority = sharedPriority);
    }

    public JobOptions withTimeout(Duration timeout) {
        return withChange(copy -> copy.timeoutNanos = Preconditions.requirePositiveNanos("timeout", timeout));
    }

    public JobOptions withExecutor(Executor startExecutor) {
        return withChange(copy -> copy.executor = Objects.requireNonNull(startExecutor, "executor"));
    }

    public JobOptions withRetryPolicy(UnaryOperator<RetryPolicy> change) {
        return withChange(copy -> copy.retryPolicy = Objects.requireNonNull(change.apply(retryPolicy), "policy"));
    }

    public JobOptions withWeigher(ToLongFunction<@Nullable Object> getWeight) {
        return withChange(copy -> copy.weigher = Objects.requireNonNull(getWeight, "weight"));
    }

    public JobOptions withKeying(Keying newKeying) {
        Preconditions.checkArgument(
                startOrder == StartOrder.INPUT,
                "perKey keeps input order within a key, which chain and poolLongestFirst do not");
        Preconditions.checkArgument(keying == null, "the strategy has a perKey already");
        return withChange(copy -> copy.keying = newKeying);
    }

    public JobOptions withScopedValues(List<ScopedValue<?>> values) {
        return withChange(copy -> copy.scopedValues =
                Stream.concat(scopedValues.stream(), values.stream()).toList());
    }

    public JobOptions withTimer(ScheduledExecutorService timer) {
        return withChange(copy -> copy.clock = new Clock(Objects.requireNonNull(timer, "timer")));
    }

    public JobOptions withCheckpoint(CheckpointInputSource.Settings settings) {
        Preconditions.checkArgument(checkpoint == null, "the strategy has a checkpoint already");
        return withChange(copy -> copy.checkpoint = settings);
    }

    /** For a run method whose result needs every input. */
    public void rejectCheckpoint(String methodName) {
        if (checkpoint != null) {
            throw new IllegalArgumentException("withCheckpoint skips inputs, so the result of " + methodName
                    + " would have gaps; use forEach, forEachOutcome or forEachInOrder");
        }
    }

    public InputSource applyCheckpoint(InputSource inputs) {
        return checkpoint == null
                ? inputs
                : new CheckpointInputSource(inputs, checkpoint, this::getCurrentLimit, getClock());
    }

    /** On the thread that calls a run method: checks what only the whole can show, and captures the scoped values. */
    public JobOptions prepare() {
        Preconditions.checkArgument(
                weigher == null || hasSharedLimit(),
                "weighing needs a SharedLimit or KeyedLimit with a budget; add limitedBy");
        JobOptions prepared = this;
        for (ScopedValue<?> value : scopedValues) {
            if (value.isBound()) {
                prepared = prepared.withChange(copy -> copy.bindings = addBinding(copy.bindings, value));
            }
        }
        return prepared;
    }

    Clock getClock() {
        if (clock != null) {
            return clock;
        }
        if (limiter != null) {
            return limiter.clock;
        }
        KeyedLimiter sharedKeys = getSharedKeys();
        return sharedKeys == null ? Clock.SYSTEM : sharedKeys.settings.clock();
    }

    boolean hasSharedLimit() {
        return limiter != null || getSharedKeys() != null;
    }

    @Nullable
    KeyedLimiter getSharedKeys() {
        return keying == null ? null : keying.limiter();
    }

    boolean retries() {
        return retryPolicy.getAttempts() > 1;
    }

    /** Returns whether a failed attempt may not be its input's last. */
    boolean allowsFurtherAttempts() {
        return retries() || hedging != null;
    }

    boolean needsDispatcher() {
        return allowsFurtherAttempts() || limiter != null || timeoutNanos > 0 || keying != null || bindings != null;
    }

    private int getCurrentLimit() {
        return limiter == null ? limit : Math.min(limit, limiter.getStatus().concurrencyLimit());
    }

    private static <T> ScopedValue.Carrier addBinding(ScopedValue.@Nullable Carrier carrier, ScopedValue<T> value) {
        return carrier == null ? ScopedValue.where(value, value.get()) : carrier.where(value, value.get());
    }

    private JobOptions withChange(Consumer<JobOptions> change) {
        try {
            JobOptions copy = (JobOptions) clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
