package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.SimulatedHttpClient.createGetOperation;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.RetryPolicy;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.testing.NonCancellableFuture;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * One job under {@code retrying(3)} and default settings, on a server that combines several conditions. No input that the
 * server would serve may fail, no limit may be exceeded, and the time is bounded. To try more seeds, pass {@code
 * -Dseeds=10000}.
 */
@SuppressWarnings("FutureReturnValueIgnored")
class GeneratedConditionsIT {
    private static final int SEED_COUNT = Integer.getInteger("seeds", 300);
    private static final int ATTEMPT_COUNT = 3;
    private static final Duration LONG_DELAY = ofHours(1);
    /** Only the last pause before the outage timeout outlasts a ban that each call renews, however short it is. */
    private static final long RENEWED_BAN_NANOS = 150 * SECOND_NANOS;

    private enum Condition {
        /** Some inputs always give 500. */
        DEAD_INPUTS,
        /** Some inputs always give 404. */
        MISSING_INPUTS,
        /** One input always asks for {@link #LONG_DELAY}. */
        DELAYED_INPUT,
        /** Calls above half the limit get 429. */
        CONCURRENCY_CAP,
        /** Every call gives 500 for up to a minute. */
        OUTAGE,
        /** Every call gives 429 for up to a minute. */
        BAN,
        /** Each call during the ban renews it: for its key, if keys back off separately, as separate servers. */
        BAN_RENEWAL,
        /** The cap and the ban name their delay. */
        RETRY_AFTER,
        /** A burst of single calls with a deadline, on the job's shared limit. */
        CALLER_DEADLINES,
        RATE,
        KEYS,
        /** The keys have a {@code KeyedLimit}. */
        KEYED_LIMIT
    }

    @Test
    void losesNoInputExceedsNoLimitAndEndsInBoundedTime() {
        List<String> failures = new ArrayList<>();
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            Simulation simulation = new Simulation(seed);
            try {
                simulation.run();
            } catch (AssertionError | RuntimeException error) {
                failures.add("\nseed " + seed + " " + simulation + ": "
                        + error.toString().replaceAll("\\s+", " "));
            }
        }
        assertThat(failures.stream().limit(12))
                .as("%d of %d seeds fail", failures.size(), SEED_COUNT)
                .isEmpty();
    }

    private static final class Simulation {
        private final ScriptedServer server = new ScriptedServer();
        private final Set<Condition> conditions = EnumSet.noneOf(Condition.class);
        private final SplittableRandom random;
        private final LimitKind kind;
        private final int limit;
        private final int latencyMillis;
        private final int errorMillis;
        private final int inputCount;
        private final int keyCount;
        private final int keyLimit;
        private final int ratePerSecond;
        private final long outageNanos;
        private final long banNanos;
        /** The status of each input that the server never serves. */
        private final Map<Integer, Integer> failingInputs = new TreeMap<>();

        private final Map<Integer, Long> renewedBanEndNanos = new HashMap<>();
        private int servedCount;
        private long outageEndNanos;
        private long banEndNanos;
        private long lastServedNanos;

        Simulation(long seed) {
            random = new SplittableRandom(seed);
            kind = List.of(LimitKind.values()).get(random.nextInt(LimitKind.values().length));
            Arrays.stream(Condition.values()).filter(_ -> random.nextInt(5) < 2).forEach(conditions::add);
            removeConditionsUnless(kind != LimitKind.PLAIN, Condition.CALLER_DEADLINES, Condition.RATE);
            removeConditionsUnless(hasCondition(Condition.BAN), Condition.BAN_RENEWAL);
            removeConditionsUnless(hasCondition(Condition.KEYS), Condition.KEYED_LIMIT);
            limit = random.nextInt(4, 41);
            latencyMillis = random.nextInt(20, 500);
            errorMillis = random.nextBoolean() ? 2 : latencyMillis;
            inputCount = limit * random.nextInt(30, 80);
            keyCount = random.nextInt(2, 12);
            keyLimit = Math.ceilDiv(limit, keyCount) + random.nextInt(3);
            ratePerSecond = Math.max(1, limit * 700 / latencyMillis);
            outageNanos = hasCondition(Condition.OUTAGE) ? random.nextLong(1, 61) * SECOND_NANOS : 0;
            banNanos = hasCondition(Condition.BAN) ? random.nextLong(1, 61) * SECOND_NANOS : 0;
            addFailingInputs(Condition.DEAD_INPUTS, 500);
            addFailingInputs(Condition.MISSING_INPUTS, 404);
            if (hasCondition(Condition.DELAYED_INPUT)) {
                failingInputs.put(random.nextInt(inputCount), 429);
            }
            server.setScript(this::respond);
        }

        private void removeConditionsUnless(boolean isApplicable, Condition... dependents) {
            if (!isApplicable) {
                Arrays.stream(dependents).forEach(conditions::remove);
            }
        }

        /** Makes 1 to 10% of the inputs fail, scattered or in one run. */
        private void addFailingInputs(Condition condition, int status) {
            if (hasCondition(condition)) {
                int count = inputCount * random.nextInt(1, 11) / 100;
                int firstInput = random.nextInt(inputCount - count);
                IntStream inputs = random.nextBoolean()
                        ? IntStream.range(firstInput, firstInput + count)
                        : random.ints(count, 0, inputCount);
                inputs.forEach(input -> failingInputs.put(input, status));
            }
        }

        private ScriptedServer.Response respond(ScriptedServer.Request request) {
            long nowNanos = request.arrivalNanos();
            int serverIndex = getServerIndex(request.input());
            long endNanos = renewedBanEndNanos.getOrDefault(serverIndex, banEndNanos);
            if (nowNanos < endNanos) {
                if (hasCondition(Condition.BAN_RENEWAL)) {
                    endNanos = nowNanos + banNanos;
                    renewedBanEndNanos.put(serverIndex, endNanos);
                }
                return createThrottle(Math.ceilDiv(endNanos - nowNanos, SECOND_NANOS));
            }
            if (nowNanos < outageEndNanos) {
                return httpError(500, errorMillis);
            }
            if (hasCondition(Condition.CONCURRENCY_CAP) && request.inFlight() > limit / 2) {
                return createThrottle(1);
            }
            Integer status = failingInputs.get(request.input());
            if (status != null) {
                return status == 429 ? httpError(429, LONG_DELAY) : httpError(status, errorMillis);
            }
            if (request.input() >= 0) {
                recordServed(nowNanos);
            }
            return successAfter(latencyMillis * random.nextInt(80, 121) / 100);
        }

        /** The outage and the ban begin by progress, so that they fall within the job and do not overlap. */
        private void recordServed(long nowNanos) {
            lastServedNanos = nowNanos;
            if (++servedCount == inputCount / 4) {
                outageEndNanos = nowNanos + outageNanos;
            } else if (servedCount == inputCount / 2) {
                banEndNanos = nowNanos + banNanos;
            }
        }

        private ScriptedServer.Response createThrottle(long delaySeconds) {
            return hasCondition(Condition.RETRY_AFTER) ? httpError(429, ofSeconds(delaySeconds)) : httpError(429, 1);
        }

        void run() {
            var job = createStrategy()
                    .retrying(ATTEMPT_COUNT)
                    .<Integer, HttpResponse<String>>mapOutcomes(createInputs(inputCount), createGetOperation(server));
            List<Integer> failedInputs = server.awaitResult(job).failures().stream()
                    .map(Outcome::input)
                    .toList();

            assertThat(failedInputs.stream()
                            .filter(input -> !failingInputs.containsKey(input))
                            .count())
                    .as("lost inputs")
                    .isZero();
            assertThat(failedInputs.size()).as("failed inputs").isEqualTo(failingInputs.size());
            assertThat(servedCount).as("served requests").isEqualTo(inputCount - failingInputs.size());
            checkLimits();
            checkTime();
        }

        private StrategyFor<? super Integer> createStrategy() {
            Strategy pool =
                    kind == LimitKind.PLAIN ? kind.createPool(server, limit) : Strategy.pool(createSharedLimit());
            if (hasCondition(Condition.KEYED_LIMIT)) {
                return pool.perKey(
                        this::getKey,
                        server.createLimitBuilder().inFlight(keyLimit).<Integer>buildPerKey());
            }
            return hasCondition(Condition.KEYS) ? pool.perKey(this::getKey, keyLimit) : pool;
        }

        private SharedLimit createSharedLimit() {
            SharedLimit.Builder builder = server.createLimitBuilder().inFlight(limit);
            if (kind == LimitKind.ADAPTIVE) {
                builder.adaptive();
            }
            if (hasCondition(Condition.RATE)) {
                builder.rate(ratePerSecond, ofSeconds(1));
            }
            SharedLimit sharedLimit = builder.build();
            if (hasCondition(Condition.CALLER_DEADLINES)) {
                server.scheduleAt(
                        random.nextLong(20) * latencyMillis * MILLISECOND_NANOS, () -> startBurst(sharedLimit));
            }
            return sharedLimit;
        }

        /** Its inputs are negative. Its stages cannot be cancelled, so each permit lasts as long as its request. */
        private void startBurst(SharedLimit sharedLimit) {
            var operation = createGetOperation(server);
            for (int input : IntStream.range(-10 * limit, 0).toArray()) {
                var call = sharedLimit.call(() -> {
                    CompletableFuture<Object> stage = new NonCancellableFuture<>();
                    operation.apply(input).whenComplete((response, error) -> {
                        boolean _ = error == null ? stage.complete(response) : stage.completeExceptionally(error);
                    });
                    return stage;
                });
                server.setDeadline(call, ofMillis(random.nextLong(1, 5L * latencyMillis)));
            }
        }

        private void checkLimits() {
            assertThat(server.getPeak()).as("peak").isLessThanOrEqualTo(limit);
            if (hasCondition(Condition.KEYS)) {
                assertThat(server.getPeakPerKey(input -> input < 0 ? input : getKey(input)))
                        .as("peak per key")
                        .isLessThanOrEqualTo(keyLimit);
            }
            if (hasCondition(Condition.RATE)) {
                assertThat(server.getMaxWindowWeight(ofSeconds(1)))
                        .as("starts in a second")
                        .isLessThanOrEqualTo(ratePerSecond);
            }
        }

        /** Allows three times the time of the work at the server's capacity, and a multiple of each interruption. */
        private void checkTime() {
            int capacity = hasCondition(Condition.CONCURRENCY_CAP) ? limit / 2 : limit;
            double callSeconds =
                    Math.max(latencyMillis / 1000.0 / capacity, hasCondition(Condition.RATE) ? 1.0 / ratePerSecond : 0);
            long workNanos =
                    (long) ((inputCount + (ATTEMPT_COUNT - 1) * failingInputs.size()) * callSeconds * SECOND_NANOS);
            // A client that does not know the cap pays the delay each time it exceeds it, at most once in a round trip.
            long capDelayNanos = hasCondition(Condition.CONCURRENCY_CAP) && hasCondition(Condition.RETRY_AFTER)
                    ? inputCount / capacity * SECOND_NANOS
                    : 0;
            long maxNanos = 3 * workNanos
                    + capDelayNanos
                    + 2 * outageNanos
                    + (hasCondition(Condition.BAN_RENEWAL) ? RENEWED_BAN_NANOS : 2 * banNanos)
                    + 20 * SECOND_NANOS;
            assertThat(lastServedNanos / SECOND_NANOS)
                    .as("seconds to the last success")
                    .isLessThanOrEqualTo(maxNanos / SECOND_NANOS);

            // Dead inputs at the end of a job look like an outage.
            maxNanos += hasCondition(Condition.DEAD_INPUTS)
                    ? RetryPolicy.DEFAULT.getOutageTimeout().toNanos()
                    : 0;
            maxNanos += hasCondition(Condition.DELAYED_INPUT) ? 2 * LONG_DELAY.toNanos() : 0;
            assertThat(server.clock.getNanos() / SECOND_NANOS)
                    .as("seconds to the end")
                    .isLessThanOrEqualTo(maxNanos / SECOND_NANOS);
        }

        private int getServerIndex(int input) {
            boolean keysAreServers =
                    hasCondition(Condition.KEYED_LIMIT) || (hasCondition(Condition.KEYS) && kind == LimitKind.PLAIN);
            return keysAreServers && input >= 0 ? getKey(input) : -1;
        }

        private int getKey(int input) {
            return input % keyCount;
        }

        private boolean hasCondition(Condition condition) {
            return conditions.contains(condition);
        }

        @Override
        public String toString() {
            return "%s(%d) %s, %d inputs of %d ms, errors of %d ms, %d keys of %d, outage %d s, ban %d s"
                    .formatted(
                            kind,
                            limit,
                            conditions,
                            inputCount,
                            latencyMillis,
                            errorMillis,
                            keyCount,
                            keyLimit,
                            outageNanos / SECOND_NANOS,
                            banNanos / SECOND_NANOS);
        }
    }
}
