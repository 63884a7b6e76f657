package dev.inflight.pushback;

import dev.inflight.workload.Delays;
import dev.inflight.workload.Latency;
import java.util.AbstractList;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;

/** One job on one server. All that is random is drawn here, so every limiter meets the same calls. */
public final class Scenario {
    /** Enough that no input of any job here runs out of them. */
    static final int ATTEMPTS = 10;

    private final ServerConfig rules;
    private final Delays delays;
    private final long[] weights;
    private final int[] errors;
    private final long bestNanos;

    public Scenario(ServerConfig rules, Latency latency, int inputs, long seed) {
        this(rules, latency, random -> 1, inputs, seed);
    }

    public Scenario(
            ServerConfig rules, Latency latency, ToLongFunction<UniformRandomProvider> weight, int inputs, long seed) {
        this.rules = rules;
        delays = Delays.draw(latency, inputs, seed);
        UniformRandomProvider random = RandomSource.XO_RO_SHI_RO_128_PP.create(seed);
        weights = new long[inputs];
        errors = new int[inputs];
        for (int input = 0; input < inputs; input++) {
            weights[input] = weight.applyAsLong(random);
            while (random.nextDouble() < rules.errorRatio() && errors[input] < ATTEMPTS - 1) {
                errors[input]++;
            }
        }
        bestNanos = computeBestNanos();
    }

    public int size() {
        return weights.length;
    }

    /** One client's share of the inputs. They are computed when read, which keeps that out of a timed job's start. */
    List<Integer> getInputs(int client, int clients) {
        return new AbstractList<>() {
            @Override
            public Integer get(int index) {
                return client + index * clients;
            }

            @Override
            public int size() {
                return (weights.length - client + clients - 1) / clients;
            }
        };
    }

    /** Empty if the server limits only the calls in flight. */
    public Optional<Quota> findQuota() {
        return rules.quota();
    }

    ServerConfig getServerConfig() {
        return rules;
    }

    long getWeight(int input) {
        return weights[input];
    }

    boolean isWeighted() {
        return IntStream.range(0, weights.length).anyMatch(input -> weights[input] != 1);
    }

    /** How long the input takes on an idle server. */
    long getUnloadedNanos(int input) {
        return delays.getNanos(input);
    }

    /** How often the server fails the input before it succeeds. */
    int getErrorCount(int input) {
        return errors[input];
    }

    /**
     * The time of a client that sees into the server and starts each call, in input order, at the first instant that it
     * is served at full speed. It is computed independently of the limiters, which it is the reference for.
     */
    public long getBestNanos() {
        return bestNanos;
    }

    private long computeBestNanos() {
        Capacity capacity = rules.capacity();
        Quota.State quotaState = rules.createQuotaState();
        PriorityQueue<Long> ends = new PriorityQueue<>();
        long now = 0;
        long last = 0;
        for (int input = 0; input < weights.length; input++) {
            for (int attempt = 0; attempt <= errors[input]; attempt++) {
                for (long wait = 0; ; now += wait) {
                    while (!ends.isEmpty() && ends.element() <= now) {
                        ends.remove();
                    }
                    wait = ends.size() < capacity.getLimitAt(now)
                            ? quotaState.tryConsume(weights[input], now)
                            : Math.min(ends.element(), capacity.getNextChangeNanos(now)) - now;
                    if (wait == 0) {
                        break;
                    }
                }
                ends.add(now + delays.getNanos(input));
                last = Math.max(last, now + delays.getNanos(input));
            }
        }
        return last;
    }
}
