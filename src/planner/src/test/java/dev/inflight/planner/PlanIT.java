package dev.inflight.planner;

import static dev.inflight.contender.Contender.POOL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.inflight.contender.Contender;
import dev.inflight.latency.LatencyProfile;
import dev.inflight.latency.Percentiles;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import java.time.Duration;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanIT {
    private static final Latency HUNDRED_MS = quantile -> 100;

    @Test
    void aLimitBoundJobTakesItsWorkPerSlot() {
        Plan plan = Plan.create(new UserJob(10_000, HUNDRED_MS, 100, Pacing.NONE));
        assertThat(plan.getForecast(POOL).medianSeconds()).isEqualTo(10);
        assertThat(plan.bottleneck()).isEqualTo(Plan.Bottleneck.LIMIT);
        assertThat(plan.smallestLimit()).isEqualTo(96);
        assertThat(plan.hedging().advice()).isEqualTo(Hedging.Advice.DO_NOT_HEDGE);
        assertThat(plan.forecasts())
                .extracting(forecast -> forecast.strategy().getId())
                .containsExactly("pool", "chain", "window", "batches", "sequential");
    }

    @ParameterizedTest
    @CsvSource({"100/s, 900000/s, RATE", "1000/s, 50000/s, BUDGET"})
    void aQuotaBoundJobNeedsASmallerLimit(String rate, String budget, Plan.Bottleneck bottleneck) {
        Pacing pacing = new Pacing(RateLimit.parse("", rate), RateLimit.parse("", budget), 500, 500);
        Plan plan = Plan.create(new UserJob(1000, HUNDRED_MS, 50, pacing));
        assertThat(plan.getForecast(POOL).medianSeconds()).isCloseTo(9.99 + 0.1, within(1e-6));
        assertThat(plan.bottleneck()).isEqualTo(bottleneck);
        assertThat(plan.smallestLimit()).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(ints = {150, 1000, 3000})
    void theSmallestLimitIsEnoughAndAtMostHalfAPercentTooHigh(int limit) {
        UserJob job = new UserJob(30_000, quantile -> 10 / Math.pow(1 - quantile, 0.2), limit, Pacing.NONE);
        Forecaster forecaster = new Forecaster(job);
        double maxSeconds = 1.05 * forecaster.forecastPoolSeconds(limit);
        int smallest = Plan.findSmallestLimit(job, forecaster, Plan.Bottleneck.LIMIT);

        assertThat(forecaster.forecastPoolSeconds(smallest)).isLessThanOrEqualTo(maxSeconds);
        assertThat(forecaster.forecastPoolSeconds(smallest - Math.max(1, smallest / 200)))
                .isGreaterThan(maxSeconds);
    }

    @ParameterizedTest
    @CsvSource({"1000, 2, LIMIT", "1001, 86400.1, RATE", "2500, 172801, RATE"})
    void aDailyQuotaIsAvailableAtOnceButNeverExceeded(int callCount, double seconds, Plan.Bottleneck bottleneck) {
        Plan plan = Plan.create(
                new UserJob(callCount, HUNDRED_MS, 50, new Pacing(RateLimit.parse("", "1000/day"), null, 1, 1)));
        assertThat(plan.getForecast(POOL).medianSeconds()).isCloseTo(seconds, withinPercentage(0.1));
        assertThat(plan.bottleneck()).isEqualTo(bottleneck);
    }

    @ParameterizedTest
    @CsvSource({"1200, 800", "300, 200", "2400, 1600"})
    void theActualWeightDeterminesTheTime(double actualWeight, double seconds) {
        Pacing pacing = new Pacing(null, RateLimit.parse("", "90000/min"), 1200, actualWeight);
        Plan plan = Plan.create(new UserJob(1000, HUNDRED_MS, 50, pacing));
        assertThat(plan.getForecast(POOL).medianSeconds()).isCloseTo(seconds, withinPercentage(2));
        assertThat(plan.bottleneck()).isEqualTo(Plan.Bottleneck.BUDGET);
    }

    @Test
    void allAtOnceIsOfferedOnlyWhereItFits() {
        Plan plan = Plan.create(new UserJob(5, HUNDRED_MS, 20, Pacing.NONE));
        assertThat(plan.forecasts()).extracting(Forecast::strategy).contains(Contender.ALL_AT_ONCE);
        assertThat(plan.bottleneck()).isEqualTo(Plan.Bottleneck.LATENCY);
        assertThat(plan.smallestLimit()).isEqualTo(5);
    }

    @Test
    void aLongJobWithRareTimeoutsTakesAllItsWork() {
        UserJob job = new UserJob(10_000_000, quantile -> quantile < 0.999 ? 20 : 60_000, 1000, Pacing.NONE);
        assertThat(new Forecaster(job).forecast(POOL).medianSeconds()).isBetween(800.0, 860.0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void heavyTailsMatchTheLowerBoundAndAFullSimulation(int seed) {
        // Not Random, whose first double is nearly the same for all small seeds.
        SplittableRandom random = new SplittableRandom(seed);
        int callCount = 700_000;
        int limit = (int) Math.pow(10, 3 * random.nextDouble());
        double tailFraction = Math.pow(10, -2 - random.nextDouble());
        double timeout = 1000 + 100_000 * random.nextDouble();
        Latency latency = quantile -> quantile > 1 - tailFraction ? timeout : 10 / Math.pow(1 - quantile, 0.6);
        UserJob job = new UserJob(callCount, latency, limit, Pacing.NONE);
        double idealSeconds = Delays.draw(latency, callCount, seed).getIdealNanos(limit) / 1e9;
        assertThat(new Forecaster(job).forecast(POOL).medianSeconds())
                .isGreaterThan(0.98 * job.getWorkPerSlotSeconds())
                .isCloseTo(idealSeconds, withinPercentage(8));
    }

    @ParameterizedTest
    @ValueSource(ints = {1_000_000, 1_500_000, 2_000_000})
    void stratifiedDrawsCaptureVeryRareSlowCalls(int callCount) {
        UserJob job = new UserJob(callCount, quantile -> quantile < 1 - 1e-5 ? 1 : 3_600_000, 1, Pacing.NONE);
        assertThat(new Forecaster(job).forecast(POOL).medianSeconds())
                .isCloseTo(callCount * (0.001 + 1e-5 * 3600), withinPercentage(10));
    }

    @Test
    void defaultHedgingIsAdvisedForAShortJobWithStalls() {
        Plan plan = Plan.create(new UserJob(400, Distribution.STALLS.getLatency(), 20, Pacing.NONE));
        assertThat(plan.hedging().advice()).isEqualTo(Hedging.Advice.HEDGE);
        assertThat(plan.hedging().keepingLosers().extraCallRatio()).isCloseTo(0.01, within(0.002));
        assertThat(plan.getForecast(POOL).p95Seconds())
                .isGreaterThan(plan.getForecast(POOL).medianSeconds());
    }

    @Test
    void aLongJobNeedsCancellingLosersAndStatesItsCondition() {
        assertThat(renderPlan("p50=4,p98.9=4,p99=500,p100=500", 50_000))
                .contains("gains little by default", "stops on the server", ".cancellingLosers()");
        assertThat(renderPlan("p50=4,p98.9=4,p99=500,p100=500", 400))
                .contains("poolHedged(20, Duration.ofMillis(12))")
                .doesNotContain("cancellingLosers");
    }

    @Test
    void dependenceOnTheAssumedTailIsReported() {
        assertThat(renderPlan("p50=20ms,p99=100ms,p99.9=30s", 100_000))
                .contains(
                        "This result depends on the assumed tail. If no call is slower than p99.9", "timeout as p100");
        assertThat(renderPlan("p50=20ms,p99=100ms,p100=30s", 100_000))
                .contains("depends on the assumed tail", "If every slower call times out");
        assertThat(renderPlan("p50=20ms,p99=100ms,p99.9=30s,p100=30s", 100_000)).doesNotContain("depends on");
    }

    @Test
    void aMedianBelowWhatTheMeanImpliesIsExplained() {
        assertThat(renderPlan("p50=10,p99.99=10,p99.991=1h,p100=1h", 1000)).contains("The average run takes at least");
    }

    @ParameterizedTest
    @CsvSource({
        "10000/day, 10000, PT24H, 10000",
        "1/d, 1, PT24H, 1",
        "70/7days, 70, PT168H, 70",
        "5.0 per hour, 5, PT1H, 5",
        "500/10min, 500, PT10M, 500",
        "600/min, 600, PT1M, 1",
        "2.5/s, 5, PT2S, 1",
        "2.5/min, 5, PT2M, 1",
        "0.1, 1, PT10S, 1"
    })
    void parsesRateSyntax(String text, long amount, Duration period, long burst) {
        assertThat(RateLimit.parse("--rate", text)).isEqualTo(new RateLimit(amount, period, burst));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0/s", "-1/s", "5/0s", "5/moon", "1,000/s", "fast", "1/999w"})
    void anInvalidRateIsRejected(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RateLimit.parse("--rate", text))
                .withMessageStartingWith("--rate");
    }

    private static String renderPlan(String percentiles, int callCount) {
        LatencyProfile profile = Percentiles.parse(percentiles, Durations.Unit.MILLISECONDS);
        return new PlanView(profile, Plan.create(new UserJob(callCount, profile.latency(), 20, Pacing.NONE)))
                .renderText();
    }
}
