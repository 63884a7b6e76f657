package dev.inflight;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.CrashGuard;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.Limiter;
import dev.inflight.internal.limit.LimiterSettings;
import dev.inflight.internal.limit.PauseLog;
import dev.inflight.internal.limit.SingleCall;
import dev.inflight.internal.operation.BlockingCall;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.LimitStore;
import dev.inflight.spi.RateConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one server allows, shared by jobs ({@link StrategyFor#limitedBy}) and single calls ({@link #call}): a number in
 * flight, a rate, a budget of weight, or a limit that is learned. It is thread-safe, and waiting blocks no thread.
 *
 * <p>Every attempt takes a permit, retries and hedges too, and holds it until its work has terminated. Permits go by
 * {@linkplain #withPriority priority}, then to throttled inputs, then first come, first served. A job queues for one at a
 * time, so jobs take turns with each other and with single calls. A permit that a job cannot use within about 10 ms,
 * because it is in its listener or iterator, goes to the next waiter.
 *
 * <p>Users of a limit share nothing else: a permit that one frees starts another's operation on a library thread.
 *
 * <p>Permits are not reentrant, so put the limit on the innermost calls only. If for a second every permit is held by an
 * operation that has made another call on the same limit, and something waits for those calls, they fail with an {@link
 * IllegalStateException}. That is seen for calls made by the operation itself, by its {@link Blocking} function or by a
 * job that either starts, but not for those made in a callback.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class SharedLimit {
    /** A quota over a longer period is available at once by default; spacing it would only make a short job slow. */
    private static final long MAX_EVENLY_SPACED_PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);

    final Limiter limiter;
    final SingleCall.Options callOptions;

    /** The rates that were built with an explicit burst, which a lower amount caps only while it applies. */
    private final List<RateConfig> ratesWithBurst;

    private SharedLimit(Limiter limiter, List<RateConfig> ratesWithBurst, SingleCall.Options callOptions) {
        this.ratesWithBurst = ratesWithBurst;
        this.limiter = limiter;
        this.callOptions = callOptions;
    }

    /**
     * Returns a limit of {@code limit} operations in flight, at least 1.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public static SharedLimit of(int limit) {
        return builder().inFlight(Preconditions.requirePositive("limit", limit)).build();
    }

    /**
     * Returns a limit that learns how many calls the server takes at once, and how fast, from latency, errors and {@link
     * ThrottledException}s. {@link #limit} and {@link #learnedRate} show what it has learned.
     */
    public static SharedLimit adaptive() {
        return builder().adaptive().build();
    }

    /** Starts a limit of several parts, all of which hold. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Runs {@code operation} when it gets a permit: on the calling thread if one is free now. Cancelling the future, or
     * failing it with {@code orTimeout}, leaves the queue or cancels the stage.
     */
    public <R extends @Nullable Object> CompletableFuture<R> call(
            Supplier<? extends CompletionStage<? extends R>> operation) {
        return call(1, operation);
    }

    /** Like {@link #call(Supplier)}, for a call that costs {@code weight} of the budget. */
    public <R extends @Nullable Object> CompletableFuture<R> call(
            long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        return SingleCall.submit(limiter, callOptions, weight, operation);
    }

    /**
     * Waits for a permit, and runs {@code function} on the calling thread, so that it sees that thread's context. If it is
     * throttled, it waits and runs again.
     *
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws RejectedExecutionException if it has waited for the {@linkplain #withMaxWait maximum}
     * @throws Exception what {@code function} throws
     */
    public <R extends @Nullable Object> R callBlocking(Callable<? extends R> function) throws Exception {
        return callBlocking(1, function);
    }

    /**
     * Like {@link #callBlocking(Callable)}, for a call that costs {@code weight} of the budget.
     *
     * @throws Exception what {@link #callBlocking(Callable)} throws
     */
    public <R extends @Nullable Object> R callBlocking(long weight, Callable<? extends R> function) throws Exception {
        return BlockingCall.runOnCaller(function, operation -> call(weight, operation));
    }

    /**
     * Returns a view of the same limit whose single calls fail with a {@link RejectedExecutionException} once they have
     * waited for {@code maxWait} in all, after throttling too. Zero never waits, so with a store allow a round trip. A
     * rejection is no evidence about the server, and jobs are not affected.
     *
     * @throws IllegalArgumentException if {@code maxWait} is negative
     */
    public SharedLimit withMaxWait(Duration maxWait) {
        Preconditions.checkArgument(!maxWait.isNegative(), "maxWait must not be negative, but was " + maxWait);
        return new SharedLimit(
                limiter, ratesWithBurst, new SingleCall.Options(callOptions.priority(), Clock.toNanos(maxWait)));
    }

    /** Returns a view of the same limit whose calls and jobs go ahead of those with a lower priority. The default is 0. */
    public SharedLimit withPriority(int newPriority) {
        return new SharedLimit(
                limiter, ratesWithBurst, new SingleCall.Options(newPriority, callOptions.maxWaitNanos()));
    }

    /**
     * Changes how many may be in flight; for an adaptive limit, the most that it may choose. Raising it starts waiters;
     * lowering it lets what is in flight finish.
     *
     * @throws IllegalArgumentException if {@code limit} is below 1
     */
    public void setLimit(int limit) {
        Preconditions.requirePositive("limit", limit);
        limiter.updateConfig(config -> new LimitConfig(limit, config.rates(), config.adaptive()));
    }

    /**
     * Replaces the rate that has this period, or adds one. What has started in the current window still counts.
     *
     * @throws IllegalArgumentException if an argument is not positive
     */
    public void setRate(long calls, Duration period) {
        replaceRate(createRate("rate", calls, period, false));
    }

    /**
     * Replaces the budget that has this period, or adds one. A waiter that is heavier than the new budget fails.
     *
     * @throws IllegalArgumentException if an argument is not positive
     */
    public void setBudget(long weight, Duration period) {
        replaceRate(createRate("budget", weight, period, true));
    }

    /** Returns how many may be in flight: what was set, or what an adaptive limit has learned. */
    public int limit() {
        return limiter.getStatus().concurrencyLimit();
    }

    /** Returns how many permits this process holds. */
    public int inFlight() {
        return limiter.getStatus().inFlight();
    }

    /** Returns the calls, or the weight, per second to which an adaptive limit keeps; empty while it needs no rate. */
    public OptionalDouble learnedRate() {
        double rate = limiter.getStatus().learnedRatePerSecond();
        return Double.isInfinite(rate) ? OptionalDouble.empty() : OptionalDouble.of(rate);
    }

    /** Returns a snapshot of the counters and gauges. */
    public LimitStats getStats() {
        return limiter.getStats();
    }

    @Override
    public String toString() {
        LimitStats stats = getStats();
        StringJoiner text = new StringJoiner(", ", "SharedLimit[", "]");
        text.add("inFlight=" + stats.inFlight());
        if (stats.limit() != Integer.MAX_VALUE) {
            text.add("limit=" + stats.limit());
        }
        for (RateConfig rate : limiter.getConfig().rates()) {
            text.add((rate.weighted() ? "budget=" : "rate=") + rate.amount() + "/"
                    + Duration.ofNanos(rate.periodNanos()));
        }
        if (limiter.getConfig().adaptive()) {
            text.add("adaptive");
        }
        learnedRate().ifPresent(rate -> text.add(String.format(Locale.ROOT, "learnedRate=%.3g/s", rate)));
        text.add("waiting=" + stats.waiting())
                .add("attempts=" + stats.attempts())
                .add("throttled=" + stats.throttled());
        stats.pausedUntil().ifPresent(end -> text.add("pausedUntil=" + end));
        if (callOptions.priority() != 0) {
            text.add("priority=" + callOptions.priority());
        }
        return text.toString();
    }

    private void replaceRate(RateConfig replacement) {
        Predicate<RateConfig> isReplaced =
                rate -> rate.periodNanos() == replacement.periodNanos() && rate.weighted() == replacement.weighted();
        long burst = ratesWithBurst.stream()
                .filter(isReplaced)
                .mapToLong(rate -> Math.min(rate.burst(), replacement.amount()))
                .min()
                .orElse(replacement.burst());
        limiter.updateConfig(config -> {
            List<RateConfig> rates = new ArrayList<>(config.rates());
            rates.removeIf(isReplaced);
            rates.add(new RateConfig(replacement.amount(), replacement.periodNanos(), burst, replacement.weighted()));
            return new LimitConfig(config.maxInFlight(), rates, config.adaptive());
        });
    }

    private static RateConfig createRate(String name, long amount, Duration period, boolean weighted) {
        Preconditions.requireAtLeast(1, name, amount);
        long periodNanos = Preconditions.requirePositiveNanos("period", period);
        return new RateConfig(amount, periodNanos, getDefaultBurst(amount, periodNanos), weighted);
    }

    private static long getDefaultBurst(long amount, long periodNanos) {
        return periodNanos > MAX_EVENLY_SPACED_PERIOD_NANOS ? amount : 1;
    }

    /** Collects the parts of a {@link SharedLimit}. */
    public static final class Builder {
        private final List<RateConfig> rates = new ArrayList<>();
        private final List<RateConfig> ratesWithBurst = new ArrayList<>();
        private int inFlight;
        private boolean adaptive;
        private boolean startsInline;
        private Clock clock = Clock.SYSTEM;
        private @Nullable LimitStore store;
        private String name = "";

        private Builder() {}

        /**
         * At most {@code calls} in flight.
         *
         * @throws IllegalArgumentException if {@code calls} is below 1
         */
        public Builder inFlight(int calls) {
            inFlight = Preconditions.requirePositive("inFlight", calls);
            return this;
        }

        /**
         * At most {@code calls} starts in any window of {@code period}. They are evenly spaced if the period is at most a
         * minute, and otherwise all available at once. Several rates may be given, such as one per second and one per day.
         *
         * @throws IllegalArgumentException if an argument is not positive
         */
        public Builder rate(long calls, Duration period) {
            rates.add(createRate("rate", calls, period, false));
            return this;
        }

        /**
         * Like {@link #rate(long, Duration)}, but after an idle time up to {@code burst} calls may start together.
         *
         * @throws IllegalArgumentException unless {@code burst} is from 1 to {@code calls}
         */
        public Builder rate(long calls, Duration period, long burst) {
            return addWithBurst(createRate("rate", calls, period, false), burst);
        }

        /**
         * Like {@link #rate(long, Duration)}, for the {@linkplain StrategyFor#weighing weight} of the starts. A heavy call
         * keeps its turn. One that is heavier than the whole budget fails at once.
         *
         * @throws IllegalArgumentException if an argument is not positive
         */
        public Builder budget(long weight, Duration period) {
            rates.add(createRate("budget", weight, period, true));
            return this;
        }

        /**
         * Like {@link #budget(long, Duration)}, but after an idle time a weight of {@code burst} may start together.
         *
         * @throws IllegalArgumentException unless {@code burst} is from 1 to {@code weight}
         */
        public Builder budget(long weight, Duration period, long burst) {
            return addWithBurst(createRate("budget", weight, period, true), burst);
        }

        /** Learns the limit, as {@link SharedLimit#adaptive()} does. The other parts are then ceilings. */
        public Builder adaptive() {
            adaptive = true;
            return this;
        }

        /**
         * Starts a waiter on the thread that frees its permit, which saves a hand-off. The waiter then sees that thread's
         * thread-locals and delays it, and a callback that blocks on another call of this limit can deadlock.
         */
        public Builder startingWaitersInline() {
            startsInline = true;
            return this;
        }

        /**
         * Takes time and threads from {@code timer}, such as a test's simulated clock. So do the jobs that use the limit.
         *
         * @throws IllegalArgumentException as {@link StrategyFor#timedBy} does
         */
        public Builder timedBy(ScheduledExecutorService timer) {
            clock = new Clock(Objects.requireNonNull(timer, "timer"));
            return this;
        }

        /**
         * Keeps the limit's state in a store. All limits with that name in that store are one limit, in any process.
         *
         * @throws IllegalArgumentException if {@code limitName} is empty
         */
        public Builder withStore(LimitStore limitStore, String limitName) {
            Preconditions.checkArgument(!limitName.isEmpty(), "the name of a limit in a store must not be empty");
            store = Objects.requireNonNull(limitStore, "store");
            name = limitName;
            return this;
        }

        /**
         * Creates a limit, which needs at least one of {@code inFlight}, {@code rate}, {@code budget} and {@code adaptive}.
         *
         * @throws IllegalArgumentException if it has none of them
         */
        public SharedLimit build() {
            return new SharedLimit(
                    new Limiter(createSettings(), null, 0), List.copyOf(ratesWithBurst), SingleCall.Options.DEFAULT);
        }

        /**
         * Creates a limit that gives each key these parts for itself.
         *
         * @throws IllegalArgumentException as {@link #build} does
         */
        public <K extends @Nullable Object> KeyedLimit<K> buildPerKey() {
            return new KeyedLimit<>(new KeyedLimiter(createSettings()));
        }

        private LimiterSettings createSettings() {
            Preconditions.checkArgument(
                    inFlight > 0 || !rates.isEmpty() || adaptive,
                    "a limit needs inFlight, rate, budget or adaptive, but has none");
            CrashGuard.reserveMemory();
            LimitConfig config = new LimitConfig(inFlight == 0 ? Integer.MAX_VALUE : inFlight, rates, adaptive);
            return new LimiterSettings(config, clock, startsInline, store, name, new PauseLog(null));
        }

        private Builder addWithBurst(RateConfig rate, long burst) {
            Preconditions.checkArgument(
                    burst >= 1 && burst <= rate.amount(),
                    "burst must be from 1 to " + rate.amount() + ", but was " + burst);
            rates.add(new RateConfig(rate.amount(), rate.periodNanos(), burst, rate.weighted()));
            ratesWithBurst.add(rates.getLast());
            return this;
        }
    }
}
