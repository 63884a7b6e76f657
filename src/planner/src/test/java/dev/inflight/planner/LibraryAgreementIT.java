package dev.inflight.planner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Settings;
import dev.inflight.simulation.ScheduleModel;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Durations;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Latency;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the planner's model with the library on the simulated clock, for generated jobs with the same delays. */
class LibraryAgreementIT {
    private static final Latency HEAVY_TAIL =
            quantile -> quantile > 0.98 ? 2000 + quantile : 10 / Math.pow(1 - quantile, 0.8);
    private static final Duration HEDGE_DELAY = Duration.ofMillis(50);
    private static final List<Duration> PERIODS =
            List.of(Duration.ofSeconds(1), Duration.ofMinutes(1), Duration.ofSeconds(61), Duration.ofDays(1));
    private static final int ESTIMATED_WEIGHT = 400;
    private static final List<Integer> ACTUAL_WEIGHTS = List.of(ESTIMATED_WEIGHT, 30, 100, 700);

    record Case(int seed, int callCount, int limit, Pacing pacing) {}

    static List<Case> generateCases() {
        return IntStream.range(0, 120)
                .mapToObj(LibraryAgreementIT::generateCase)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("generateCases")
    void everyPlainStrategyEndsWhenTheLibraryDoes(Case job) {
        for (Contender strategy : Contender.listPlainStrategies()) {
            if (job.callCount <= job.limit || strategy.getMaxInFlight(job.limit) <= job.limit) {
                ScheduleModel.Result expected = runLibrary(
                        job,
                        clock -> strategy.createStrategy(
                                new Settings(job.limit, clock, HEDGE_DELAY, Delays.ofMillis())));
                assertThat(createModel(job).run(strategy).makespanNanos())
                        .as("%s in %s", strategy.getId(), job)
                        .isCloseTo(expected.makespanNanos(), within(getToleranceNanos(job, expected)));
            }
        }
    }

    /** Under a quota the library hedges a few other calls than the model, and one of them can decide a single run. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void hedgingEndsWhenTheLibraryDoes(boolean cancelling) {
        List<Case> outliers = new ArrayList<>();
        for (Case job : generateCases()) {
            Strategy hedged = Strategy.poolHedged(job.limit, HEDGE_DELAY);
            ScheduleModel.Result expected =
                    runLibrary(job, clock -> (cancelling ? hedged.cancellingLosers() : hedged).timedBy(clock));
            LongSupplier secondDelays = createDelayStream(-1 - job.seed);
            ScheduleModel.Result actual = createModel(job)
                    .runHedged((double) HEDGE_DELAY.toNanos(), _ -> (double) secondDelays.getAsLong(), cancelling);
            if (Math.abs(actual.makespanNanos() - expected.makespanNanos()) > getToleranceNanos(job, expected)) {
                outliers.add(job);
            }
        }
        assertThat(outliers).hasSizeLessThanOrEqualTo(9).allMatch(job -> job.pacing.hasQuota());
    }

    private static Case generateCase(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        boolean hasRate = seed % 2 == 1;
        boolean hasBudget = seed % 4 >= 2;
        Pacing pacing = new Pacing(
                hasRate ? generateQuota(random, 1) : null,
                hasBudget ? generateQuota(random, ESTIMATED_WEIGHT) : null,
                ESTIMATED_WEIGHT,
                hasBudget ? ACTUAL_WEIGHTS.get(random.nextInt(ACTUAL_WEIGHTS.size())) : ESTIMATED_WEIGHT);
        return new Case(seed, 1 + random.nextInt(seed % 3 == 0 ? 30 : 800), 1 + random.nextInt(40), pacing);
    }

    private static RateLimit generateQuota(SplittableRandom random, int weight) {
        long amount = random.nextLong(10L * weight, 500L * weight);
        RateLimit limit = new RateLimit(amount, PERIODS.get(random.nextBoolean() ? 0 : random.nextInt(PERIODS.size())));
        return random.nextInt(3) == 0 ? limit.withBurst(random.nextLong(1, amount + 1)) : limit;
    }

    /** The library stays 0.5% below a quota, and may advance a start that follows one that had to wait. */
    private static double getToleranceNanos(Case job, ScheduleModel.Result expected) {
        Pacing pacing = job.pacing;
        double spacingNanos = Math.max(
                getSpacingNanos(pacing.rate(), 1),
                getSpacingNanos(pacing.budget(), Math.max(pacing.estimatedWeight(), pacing.actualWeight())));
        return pacing.hasQuota() ? 0.02 * expected.makespanNanos() + spacingNanos : 0;
    }

    private static double getSpacingNanos(RateLimit limit, double weight) {
        return limit == null ? 0 : weight * limit.period().toNanos() / limit.amount();
    }

    private static ScheduleModel createModel(Case job) {
        LongSupplier delays = createDelayStream(job.seed);
        return new ScheduleModel(
                job.callCount, job.limit, job.pacing.createLimiter(), _ -> (double) delays.getAsLong());
    }

    private static ScheduleModel.Result runLibrary(
            Case job, Function<SimulatedClock, StrategyFor<? super Integer>> createStrategy) {
        SimulatedClock clock = new SimulatedClock();
        LongSupplier firstDelays = createDelayStream(job.seed);
        LongSupplier secondDelays = createDelayStream(-1 - job.seed);
        BitSet attempted = new BitSet();
        FakeOperation operation = new FakeOperation(clock, input -> {
            boolean isRepeat = attempted.get(input);
            attempted.set(input);
            return (isRepeat ? secondDelays : firstDelays).getAsLong();
        });
        StrategyFor<? super Integer> strategy = createStrategy.apply(clock);
        if (job.pacing.hasQuota()) {
            strategy = strategy.limitedBy(createLimit(job, clock)).weighing((Integer _) -> ESTIMATED_WEIGHT);
        }
        CompletableFuture<?> future = strategy.map(
                IntStream.range(0, job.callCount).boxed().toList(),
                job.pacing.correctsWeight()
                        ? Operations.withActualWeight(operation, _ -> (long) job.pacing.actualWeight())
                        : operation);
        clock.runUntilDone(future);
        future.join();
        return new ScheduleModel.Result(
                (double) clock.getNanos(),
                (double) (operation.getProbe().getCallCount() - job.callCount) / job.callCount);
    }

    /** Omits a default burst, as the printed code does, so that the library's own default is tested. */
    private static SharedLimit createLimit(Case job, SimulatedClock clock) {
        SharedLimit.Builder builder = SharedLimit.builder().inFlight(job.limit).timedBy(clock);
        RateLimit rate = job.pacing.rate();
        RateLimit budget = job.pacing.budget();
        if (rate != null) {
            builder = rate.hasDefaultBurst()
                    ? builder.rate(rate.amount(), rate.period())
                    : builder.rate(rate.amount(), rate.period(), rate.burst());
        }
        if (budget != null) {
            builder = budget.hasDefaultBurst()
                    ? builder.budget(budget.amount(), budget.period())
                    : builder.budget(budget.amount(), budget.period(), budget.burst());
        }
        return builder.build();
    }

    private static LongSupplier createDelayStream(long seed) {
        UniformRandomProvider random = RandomSource.SPLIT_MIX_64.create(seed);
        return () -> Durations.toNanos(HEAVY_TAIL.getMillisAt(random.nextDouble()));
    }
}
