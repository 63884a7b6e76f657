package dev.inflight.correctness;

import dev.inflight.pushback.Capacity;
import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.pushback.Disturbances;
import dev.inflight.pushback.Quota;
import dev.inflight.pushback.Scenario;
import dev.inflight.pushback.ServerConfig;
import dev.inflight.pushback.ServerGenerator.GeneratedServer;
import dev.inflight.workload.Latency;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.DoubleStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;
import org.apache.commons.statistics.distribution.LogNormalDistribution;

/**
 * Generates a server from a seed: one constraint, with a capacity of 4 to 200 calls per round trip and a latency of 20 ms
 * to 2 s, and each disturbance with a probability of 30%. The job is 1,000 round trips at the initial capacity.
 */
final class SingleConstraintServers {
    private static final int ROUND_TRIPS = 1000;
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final double DISTURBANCE_PROBABILITY = 0.3;
    private static final int GROUP_SIZE = 100;

    private enum Constraint {
        CONCURRENCY_CAP,
        TOKEN_BUCKET,
        FIXED_WINDOW,
        QUEUE
    }

    private final UniformRandomProvider random;
    private final StringJoiner description = new StringJoiner(" ");
    private final int capacity;
    private final double latencyMillis;
    private final long jobNanos;

    private SingleConstraintServers(long seed) {
        random = RandomSource.XO_RO_SHI_RO_128_PP.create(seed);
        capacity = (int) Math.round(drawLogUniform("capacity", 4, 200));
        latencyMillis = drawLogUniform("latencyMillis", 20, 2000);
        jobNanos = Math.round(ROUND_TRIPS * latencyMillis * 1e6);
    }

    static GeneratedServer generate(long seed) {
        SingleConstraintServers generator = new SingleConstraintServers(seed);
        ServerConfig rules = generator.drawConstraint();
        if (generator.random.nextBoolean()) {
            generator.description.add("retryAfter");
            rules = rules.withRetryAfter(SECOND_NANOS);
        }
        rules = new ServerConfig(
                rules.capacity(),
                rules.quota(),
                rules.retryAfterNanos(),
                0,
                generator.drawDisturbances(rules.quota().isPresent()));
        Scenario scenario = new Scenario(rules, generator.drawLatency(), generator.capacity * ROUND_TRIPS, seed);
        return new GeneratedServer(scenario, generator.description.toString());
    }

    private ServerConfig drawConstraint() {
        Constraint constraint = Constraint.values()[random.nextInt(Constraint.values().length)];
        description.add(constraint.name());
        double changeFactor = drawDisturbance() ? drawLogUniform("capacityChange", 0.33, 3) : 1;
        long changeNanos = drawTimeInJob();
        double callsPerSecond = capacity * 1000 / latencyMillis;
        return switch (constraint) {
            case CONCURRENCY_CAP, QUEUE -> {
                int changed = (int) Math.max(2, Math.round(capacity * changeFactor));
                yield ServerConfig.of(new Capacity(
                        Map.of(0L, capacity, changeNanos, changed),
                        constraint == Constraint.QUEUE ? OverloadPolicy.QUEUED : OverloadPolicy.THROTTLED));
            }
            case TOKEN_BUCKET -> {
                long burst = Math.max(2, Math.round(callsPerSecond * drawLogUniform("burstSeconds", 0.1, 5)));
                yield ServerConfig.of(Quota.ofBucket(Math.round(callsPerSecond), SECOND_NANOS, burst)
                        .withChange(changeNanos, changeFactor));
            }
            case FIXED_WINDOW -> {
                double maxSeconds = Math.min(60, jobNanos / 10.0 / SECOND_NANOS);
                long seconds = Math.round(drawLogUniform("windowSeconds", 1, maxSeconds));
                yield ServerConfig.of(Quota.ofWindow(Math.round(callsPerSecond * seconds), seconds * SECOND_NANOS)
                        .withChange(changeNanos, changeFactor));
            }
        };
    }

    private Disturbances drawDisturbances(boolean hasQuota) {
        Disturbances none = Disturbances.NONE;
        double throttleRatio = drawDisturbance() ? drawLogUniform("randomThrottlePercent", 0.2, 5) / 100 : 0;
        LongToDoubleFunction latencyFactor = none.latencyFactor();
        if (drawDisturbance()) {
            double peakFactor = drawLogUniform("driftFactor", 1.3, 3);
            double periodNanos = drawLogUniform("driftRoundTrips", 20, 1000) * latencyMillis * 1e6;
            latencyFactor = nowNanos -> Math.pow(peakFactor, Math.sin(2 * Math.PI * nowNanos / periodNanos) / 2);
        }
        LongUnaryOperator outage = none.outageRemainingNanos();
        if (drawDisturbance()) {
            long startNanos = random.nextInt(3) == 0 ? 0 : drawTimeInJob();
            long endNanos = startNanos + Math.round(drawLogUniform("outageRoundTrips", 5, 100) * latencyMillis * 1e6);
            outage = nowNanos -> nowNanos < startNanos ? 0 : Math.max(0, endNanos - nowNanos);
        }
        double usedRatio = hasQuota && drawDisturbance() ? drawLogUniform("usedQuota", 0.5, 1) : 0;
        return new Disturbances(
                throttleRatio, latencyFactor, outage, usedRatio, none.gcRemainingNanos(), 0, none.backends());
    }

    private Latency drawLatency() {
        double sigma = drawLogUniform("sigma", 0.05, 0.8);
        LogNormalDistribution millis = createLogNormal(latencyMillis, sigma);
        if (!drawDisturbance()) {
            return millis::inverseCumulativeProbability;
        }
        LogNormalDistribution factors = createLogNormal(1, drawLogUniform("groupSigma", 0.3, 1));
        double[] groupFactors = DoubleStream.generate(() -> factors.inverseCumulativeProbability(random.nextDouble()))
                .limit((long) capacity * ROUND_TRIPS / GROUP_SIZE)
                .toArray();
        // A scenario draws its latencies in input order.
        AtomicInteger drawCount = new AtomicInteger();
        return quantile -> millis.inverseCumulativeProbability(quantile)
                * groupFactors[drawCount.getAndIncrement() / GROUP_SIZE % groupFactors.length];
    }

    private static LogNormalDistribution createLogNormal(double mean, double sigma) {
        return LogNormalDistribution.of(Math.log(mean) - sigma * sigma / 2, sigma);
    }

    private boolean drawDisturbance() {
        return random.nextDouble() < DISTURBANCE_PROBABILITY;
    }

    private long drawTimeInJob() {
        return Math.round(jobNanos * random.nextDouble(0.1, 0.7));
    }

    private double drawLogUniform(String name, double min, double max) {
        double value = min * Math.pow(max / min, random.nextDouble());
        description.add(String.format(Locale.ROOT, "%s=%.2f", name, value));
        return value;
    }
}
