package dev.inflight.pushback;

import dev.inflight.workload.Delays;
import dev.inflight.workload.Latency;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.function.ToLongFunction;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;

/**
 * One job on one server. The inputs are drawn in advance, so every limiter meets the same calls.
 *
 * @param attemptCount how often an input that fails is tried
 * @param burstCount the inputs arrive in this many equal parts, each {@code idleNanos} after the previous one has ended
 */
public record Scenario(ServerConfig rules, List<Input> inputs, int attemptCount, int burstCount, long idleNanos) {
    /** Enough that no input with random errors runs out of them. */
    private static final int ATTEMPTS = 10;

    /** One input, which the server fails {@code errorCount} times with a retryable error before it succeeds. */
    public record Input(Kind kind, long unloadedNanos, long weight, int errorCount) {}

    /** How the server answers an input. */
    public enum Kind {
        NORMAL,
        /** It uses the quota, but none of the capacity. */
        CACHED,
        ALWAYS_404,
        ALWAYS_500
    }

    public Scenario(ServerConfig rules, Latency latency, int inputCount, long seed) {
        this(rules, latency, _ -> 1, 0, inputCount, seed);
    }

    Scenario(
            ServerConfig rules,
            Latency latency,
            ToLongFunction<UniformRandomProvider> drawWeight,
            double errorRatio,
            int inputCount,
            long seed) {
        this(rules, new ArrayList<>(), ATTEMPTS, 1, 0);
        Delays delays = Delays.draw(latency, inputCount, seed);
        UniformRandomProvider random = RandomSource.XO_RO_SHI_RO_128_PP.create(seed);
        for (int index = 0; index < inputCount; index++) {
            long weight = drawWeight.applyAsLong(random);
            int errorCount = 0;
            while (random.nextDouble() < errorRatio && errorCount < ATTEMPTS - 1) {
                errorCount++;
            }
            inputs.add(new Input(Kind.NORMAL, delays.getNanos(index), weight, errorCount));
        }
    }

    /**
     * The time of a client that sees into the server and starts each call, in input order, at the first instant that it
     * is served at full speed. It is computed independently of the limiters, and ignores disturbances and idle times.
     */
    public long computeBestNanos() {
        Capacity capacity = rules.capacity();
        Quota.State quotaState = rules.createQuotaState();
        PriorityQueue<Long> ends = new PriorityQueue<>();
        long now = 0;
        long last = 0;
        for (Input input : inputs) {
            for (int attempt = 0; attempt <= input.errorCount(); attempt++) {
                for (long wait = 0; ; now += wait) {
                    while (!ends.isEmpty() && ends.element() <= now) {
                        ends.remove();
                    }
                    wait = ends.size() < capacity.getLimitAt(now)
                            ? quotaState.tryConsume(input.weight(), now)
                            : Math.min(
                                            ends.element(),
                                            Objects.requireNonNullElse(
                                                    capacity.steps().higherKey(now), Long.MAX_VALUE))
                                    - now;
                    if (wait == 0) {
                        break;
                    }
                }
                ends.add(now + input.unloadedNanos());
                last = Math.max(last, now + input.unloadedNanos());
            }
        }
        return last;
    }
}
