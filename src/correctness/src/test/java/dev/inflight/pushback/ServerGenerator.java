package dev.inflight.pushback;

import dev.inflight.pushback.Capacity.OverloadPolicy;
import dev.inflight.pushback.Disturbances.Backends;
import dev.inflight.pushback.Scenario.Input;
import dev.inflight.pushback.Scenario.Kind;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/**
 * Generates a server and a job from a seed. The server has a concurrency limit, a quota, both or neither, for 4 to 200 calls
 * per round trip of 20 ms to 30 s. The job has 200 to 20,000 inputs. Every other condition is drawn independently.
 */
public final class ServerGenerator {
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final int GROUP_SIZE = 100;

    /** A scenario, and the parameters that were drawn for it. */
    public record GeneratedServer(Scenario scenario, String description) {}

    private final SplittableRandom random;
    private final StringJoiner description = new StringJoiner(" ");
    private final int inputCount;
    private final int capacity;
    private final double latencyNanos;

    private ServerGenerator(long seed) {
        random = new SplittableRandom(seed);
        inputCount = (int) draw("inputs", 200, 20_000);
        capacity = (int) draw("capacity", 4, 200);
        latencyNanos = 1e6 * (drawFlag("slowCalls", 0.2) ? draw("millis", 5000, 30_000) : draw("millis", 20, 2000));
    }

    public static GeneratedServer generate(long seed) {
        ServerGenerator generator = new ServerGenerator(seed);
        return new GeneratedServer(generator.drawScenario(), generator.description.toString());
    }

    private Scenario drawScenario() {
        Optional<Quota> quota = random.nextDouble() < 0.5 ? Optional.of(drawQuota()) : Optional.empty();
        ServerConfig rules = new ServerConfig(
                random.nextDouble() < (quota.isPresent() ? 0.5 : 0.9) ? drawCapacity() : Capacity.UNLIMITED,
                quota,
                drawFlag("retryAfter", 0.5) ? SECOND_NANOS : 0,
                quota.isPresent() ? Math.round(drawOptional(0.15, 0, "banSeconds", 1, 30) * SECOND_NANOS) : 0,
                drawDisturbances());
        int burstCount = (int) drawOptional(0.15, 1, "bursts", 3, 20);
        long idleNanos = burstCount > 1 ? Math.round(draw("idleRoundTrips", 5, 1000) * latencyNanos) : 0;
        return new Scenario(rules, drawInputs(), 3, burstCount, idleNanos);
    }

    private Quota drawQuota() {
        Quota.Kind kind = drawConstant(List.of(Quota.Kind.values()));
        double callsPerSecond = capacity * draw("quotaFactor", 0.5, 1.5) * SECOND_NANOS / latencyNanos;
        long seconds = (long) Math.ceil(Math.max(draw("periodSeconds", 0.5, 60), 2 / callsPerSecond));
        long amount = Math.round(callsPerSecond * seconds);
        long burst = kind == Quota.Kind.TOKEN_BUCKET ? (long) Math.ceil(amount * draw("burstRatio", 0.02, 1)) : amount;
        return new Quota(kind, amount, seconds * SECOND_NANOS, burst, 0, amount)
                .withChange(drawTimeInJob(), drawOptional(0.15, 1, "quotaChange", 0.33, 3));
    }

    private Capacity drawCapacity() {
        OverloadPolicy policy = drawConstant(List.of(
                OverloadPolicy.THROTTLED,
                OverloadPolicy.THROTTLED,
                OverloadPolicy.QUEUED,
                OverloadPolicy.QUEUED,
                OverloadPolicy.SLOWED,
                OverloadPolicy.FAILED));
        int changed = (int) Math.ceil(capacity * drawOptional(0.15, 1, "capacityChange", 0.33, 3));
        double timeout = drawOptional(
                policy == OverloadPolicy.QUEUED ? 0.5 : 0, Double.POSITIVE_INFINITY, "queueTimeoutRoundTrips", 0.5, 10);
        return new Capacity(
                new TreeMap<>(Map.of(0L, capacity, drawTimeInJob(), changed)),
                policy,
                Math.round(timeout * latencyNanos),
                Math.round(drawOptional(0.15, 0, "autoscaleRoundTrips", 5, 100) * latencyNanos));
    }

    private Disturbances drawDisturbances() {
        double driftFactor = drawOptional(0.2, 1, "driftFactor", 1.3, 3);
        double driftNanos = latencyNanos * (driftFactor > 1 ? draw("driftRoundTrips", 20, 1000) : 1);
        long gcNanos = Math.round(drawOptional(0.2, 0, "gcMillis", 100, 3000) * 1e6);
        long gcPeriodNanos = Math.round(gcNanos * random.nextDouble(8, 50)) + 1;
        long outageNanos = Math.round(drawOptional(0.1, 0, "outageSeconds", 1, 60) * SECOND_NANOS);
        long outageStartNanos = drawTimeInJob();
        LongUnaryOperator outage =
                now -> now < outageStartNanos ? 0 : Math.max(0, outageStartNanos + outageNanos - now);
        double competitorShare = drawOptional(0.15, 0, "competitorShare", 0.1, 0.6);
        int backendCount = (int) drawOptional(0.25, 1, "backends", 2, 8);
        double failureRatio = drawOptional(backendCount > 1 ? 0.5 : 0, 0, "backendFailureRatio", 0.2, 1);
        double slowFactor = backendCount > 1 && failureRatio == 0 ? draw("backendSlowFactor", 2, 10) : 1;
        return new Disturbances(
                drawOptional(0.15, 0, "randomThrottlePercent", 0.2, 5) / 100,
                now -> Math.pow(driftFactor, Math.sin(2 * Math.PI * now / driftNanos) / 2),
                outage,
                drawOptional(0.15, 0, "usedQuota", 0.5, 1),
                now -> Math.max(0, gcNanos - (now + gcPeriodNanos / 2) % gcPeriodNanos),
                competitorShare == 0 ? 0 : latencyNanos / capacity / competitorShare,
                new Backends(backendCount, slowFactor, failureRatio));
    }

    private List<Input> drawInputs() {
        double sigma = draw("sigma", 0.1, 1);
        double groupSigma = drawOptional(0.15, 0, "groupSigma", 0.3, 1);
        double[] groupFactors = IntStream.rangeClosed(0, inputCount / GROUP_SIZE)
                .mapToDouble(_ -> drawLognormal(groupSigma))
                .toArray();
        double cachedRatio = drawOptional(0.2, 0, "cachedRatio", 0.2, 0.9);
        List<Input> inputs = IntStream.range(0, inputCount)
                .mapToObj(index -> {
                    double nanos = latencyNanos * drawLognormal(sigma) * groupFactors[index / GROUP_SIZE];
                    boolean cached = random.nextDouble() < cachedRatio;
                    return new Input(cached ? Kind.CACHED : Kind.NORMAL, Math.round(cached ? nanos / 50 : nanos), 1, 0);
                })
                .toList();
        if (drawFlag("sorted", 0.2)) {
            inputs = inputs.stream()
                    .sorted(Comparator.comparingLong(Input::unloadedNanos))
                    .toList();
            inputs = drawFlag("descending", 0.5) ? inputs.reversed() : inputs;
        }
        return random.nextDouble() < 0.4 ? addDeadInputs(inputs) : inputs;
    }

    private List<Input> addDeadInputs(List<Input> inputs) {
        Kind kind = drawConstant(List.of(Kind.ALWAYS_404, Kind.ALWAYS_500));
        double deadRatio = draw("deadRatio", 0.01, 0.2);
        int runLength = (int) Math.clamp(drawOptional(0.5, 1, "deadRunLength", 10, 500), 1, deadRatio * inputCount);
        double latencyFactor = drawFlag("deadInputsFailFast", 0.5) ? 0.1 : 1;
        Input[] result = inputs.toArray(Input[]::new);
        for (int count = 0; count < deadRatio * inputCount; count += runLength) {
            int start = random.nextInt(inputCount - runLength);
            for (int index = start; index < start + runLength; index++) {
                result[index] = new Input(
                        kind, Math.round(latencyFactor * inputs.get(index).unloadedNanos()), 1, 0);
            }
        }
        return List.of(result);
    }

    /** Its mean is 1. */
    private double drawLognormal(double sigma) {
        return Math.exp(sigma * random.nextGaussian() - sigma * sigma / 2);
    }

    private long drawTimeInJob() {
        return Math.round(latencyNanos * inputCount / capacity * random.nextDouble(0.1, 0.7));
    }

    private <E extends Enum<E>> E drawConstant(List<E> constants) {
        E constant = constants.get(random.nextInt(constants.size()));
        description.add(constant.name());
        return constant;
    }

    private boolean drawFlag(String name, double probability) {
        boolean flag = random.nextDouble() < probability;
        if (flag) {
            description.add(name);
        }
        return flag;
    }

    private double drawOptional(double probability, double defaultValue, String name, double min, double max) {
        return random.nextDouble() < probability ? draw(name, min, max) : defaultValue;
    }

    /** Draws from a log-uniform distribution. */
    private double draw(String name, double min, double max) {
        double value = min * Math.pow(max / min, random.nextDouble());
        description.add(String.format(Locale.ROOT, value < 100 ? "%s=%.2f" : "%s=%.0f", name, value));
        return value;
    }
}
