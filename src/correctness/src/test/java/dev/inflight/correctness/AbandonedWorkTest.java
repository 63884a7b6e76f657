package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Blocking;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Work that goes on, or never ends, after its attempt has been given up. */
@SuppressWarnings("FutureReturnValueIgnored")
class AbandonedWorkTest {
    private final ScriptedServer server = new ScriptedServer();

    @ParameterizedTest
    @CsvSource({"18,false", "18,true", "4,false", "4,true", "100,false"})
    void aRunOfTimeoutsBacksOffAndRecovers(int limit, boolean perKey) {
        server.setScript(request -> {
            long seconds = request.arrivalNanos() / SECOND_NANOS;
            return successAfter(seconds >= 5 && seconds < 100 ? 20_000 : 95 + request.input() % 11);
        });
        Strategy timed = Strategy.allAtOnce().timeout(ofSeconds(1)).timedBy(server.clock);
        StrategyFor<? super Integer> strategy = perKey
                ? timed.perKey(_ -> "host", limit)
                : timed.limitedBy(server.createLimitBuilder().inFlight(limit).build());

        server.awaitResult(strategy.<Integer, Integer>mapOutcomes(createInputs(200 * limit), server));

        assertThat(server.getPeak()).isLessThanOrEqualTo(3 * limit);
        assertThat(server.clock.getNanos()).isLessThan(125 * SECOND_NANOS);
    }

    @Test
    void aLosingHedgeThatNeverAnswersFreesItsPermitAfterAMinute() {
        SharedLimit limit = server.createLimitBuilder().inFlight(2).build();
        CompletableFuture<Integer> silent = new CompletableFuture<>();
        boolean[] first = {true};

        server.awaitResult(
                Strategy.poolHedged(2, ofMillis(100)).limitedBy(limit).map(List.of(0), input -> {
                    boolean isFirst = first[0];
                    first[0] = false;
                    return isFirst ? silent : server.apply(input);
                }));

        server.runUntil(59 * SECOND_NANOS);
        assertThat(limit.inFlight()).isOne();
        server.runUntil(61 * SECOND_NANOS);
        assertThat(silent).isCancelled();
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void aTimeoutFreesThePermitOfAStageThatCannotBeCancelled() {
        SharedLimit limit = server.createLimitBuilder().inFlight(1).build();

        Outcomes<Integer, Object> outcomes = server.awaitResult(Strategy.pool(limit)
                .timeout(ofSeconds(1))
                .<Integer, Object>mapOutcomes(
                        createInputs(2), _ -> new CompletableFuture<>().minimalCompletionStage()));

        assertThat(outcomes.failures()).hasSize(2);
        assertThat(limit.inFlight()).isZero();
    }

    @Test
    void timeInAnExecutorsQueueDoesNotCountTowardTheTimeout() {
        List<Runnable> queue = new ArrayList<>();
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(
                input -> {
                    server.runUntil(server.clock.getNanos() + input * MILLISECOND_NANOS);
                    return input;
                },
                queue::add);

        var job =
                Strategy.pool(2).timeout(ofSeconds(1)).timedBy(server.clock).mapOutcomes(List.of(900, 1100), operation);
        server.runUntil(4500 * MILLISECOND_NANOS);
        queue.forEach(Runnable::run);

        assertThat(server.awaitResult(job).all()).map(Outcome::succeeded).containsExactly(true, false);
    }
}
