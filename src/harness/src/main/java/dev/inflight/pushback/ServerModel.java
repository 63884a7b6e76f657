package dev.inflight.pushback;

import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.workload.Identified;
import dev.inflight.workload.Latency;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.statistics.distribution.LogNormalDistribution;

/** The servers. A constant added here joins the benchmark and the tests. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum ServerModel implements Identified {
    CAP_4("throttles past 4 in flight", createConcurrency(4, OverloadPolicy.THROTTLED)),
    CAP_40("throttles past 40 in flight", createConcurrency(40, OverloadPolicy.THROTTLED)),
    CAP_400("throttles past 400 in flight", createConcurrency(400, OverloadPolicy.THROTTLED)),
    SHIFTING("throttles past 40, then 10, then 80 in flight", createShifting(40, 10, 80)),
    BUCKET_2("a token bucket of 2 a second, with Retry-After", createBucket(2, true)),
    BUCKET_2_SILENT("a token bucket of 2 a second, without Retry-After", createBucket(2, false)),
    BUCKET_100("a token bucket of 100 a second, with Retry-After", createBucket(100, true)),
    BUCKET_100_SILENT("a token bucket of 100 a second, without Retry-After", createBucket(100, false)),
    PER_MINUTE("300 calls in each minute, with Retry-After", createPerMinute(300)),
    BUDGET("6,000 tokens a second for calls of 1 to 3,000 tokens, with Retry-After", createBudget(6000)),
    WORKERS_8("8 workers and a queue that never throttles", createConcurrency(8, OverloadPolicy.QUEUED)),
    WORKERS_100("100 workers and a queue, with a long tail", createConcurrency(100, OverloadPolicy.QUEUED, 1.2, 0)),
    OVERLOAD("slows down by the square of the load past 30 in flight", createConcurrency(30, OverloadPolicy.SLOWED)),
    ERRORS(
            "throttles past 40 in flight, and fails 2% of calls",
            createConcurrency(40, OverloadPolicy.THROTTLED, 0.5, 0.02));

    private static final double DEFAULT_SIGMA = 0.5;

    private final String description;
    private final ScenarioFactory factory;

    private interface ScenarioFactory {
        Scenario create(Sizing sizing, long seed);
    }

    ServerModel(String description, ScenarioFactory factory) {
        this.description = description;
        this.factory = factory;
    }

    public String getDescription() {
        return description;
    }

    public Scenario createScenario(Sizing sizing, long seed) {
        return factory.create(sizing, seed);
    }

    private static ScenarioFactory createConcurrency(int slots, OverloadPolicy overloadPolicy) {
        return createConcurrency(slots, overloadPolicy, DEFAULT_SIGMA, 0);
    }

    private static ScenarioFactory createConcurrency(
            int slots, OverloadPolicy overloadPolicy, double sigma, double errorRatio) {
        return (sizing, seed) -> new Scenario(
                ServerConfig.of(Capacity.of(sizing.scale(slots), overloadPolicy)),
                createLognormal(sizing, sigma),
                random -> 1,
                errorRatio,
                (int) Math.ceil(sizing.scale(slots) * sizing.roundTrips()),
                seed);
    }

    /** Each cap lasts for an equal part of the best time. */
    private static ScenarioFactory createShifting(int... caps) {
        return (sizing, seed) -> {
            double roundTripsEach = sizing.roundTrips() / caps.length;
            NavigableMap<Long, Integer> steps = new TreeMap<>();
            for (int step = 0; step < caps.length; step++) {
                steps.put(Math.round(step * roundTripsEach * sizing.call().toNanos()), sizing.scale(caps[step]));
            }
            int inputs = (int) Math.ceil(Arrays.stream(caps).map(sizing::scale).sum() * roundTripsEach);
            return new Scenario(
                    ServerConfig.of(new Capacity(steps, OverloadPolicy.THROTTLED)),
                    createLognormal(sizing, DEFAULT_SIGMA),
                    inputs,
                    seed);
        };
    }

    /** The bucket holds one second's calls. */
    private static ScenarioFactory createBucket(int perSecond, boolean retryAfter) {
        return (sizing, seed) -> {
            long second = sizing.second().toNanos();
            int rate = sizing.scale(perSecond);
            return new Scenario(
                    ServerConfig.of(Quota.ofBucket(rate, second, rate)).withRetryAfter(retryAfter ? second : 0),
                    createLognormal(sizing, DEFAULT_SIGMA),
                    sizing.getInputCount(rate, second),
                    seed);
        };
    }

    private static ScenarioFactory createPerMinute(int calls) {
        return (sizing, seed) -> {
            long second = sizing.second().toNanos();
            return new Scenario(
                    ServerConfig.of(Quota.ofWindow(sizing.scale(calls), 60 * second))
                            .withRetryAfter(second),
                    createLognormal(sizing, DEFAULT_SIGMA),
                    sizing.getInputCount(sizing.scale(calls), 60 * second),
                    seed);
        };
    }

    /** Stated by the minute, as such budgets are, and enforced by the second. No call needs over half the bucket. */
    private static ScenarioFactory createBudget(int tokensPerSecond) {
        return (sizing, seed) -> {
            long second = sizing.second().toNanos();
            long tokens = sizing.scale(tokensPerSecond);
            LogNormalDistribution weights = LogNormalDistribution.of(Math.log(150), 1);
            return new Scenario(
                    ServerConfig.of(Quota.ofBucket(60 * tokens, 60 * second, tokens))
                            .withRetryAfter(second),
                    createLognormal(sizing, DEFAULT_SIGMA),
                    random ->
                            Math.min(tokens / 2, 1 + (long) weights.inverseCumulativeProbability(random.nextDouble())),
                    0,
                    sizing.getInputCount(tokens / weights.getMean(), second),
                    seed);
        };
    }

    private static Latency createLognormal(Sizing sizing, double sigma) {
        double meanMillis = sizing.call().toNanos() / 1e6;
        return LogNormalDistribution.of(Math.log(meanMillis) - sigma * sigma / 2, sigma)::inverseCumulativeProbability;
    }
}
