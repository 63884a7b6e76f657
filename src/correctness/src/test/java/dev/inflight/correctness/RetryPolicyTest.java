package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.RetryPolicy;
import dev.inflight.Strategy;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetryPolicyTest {
    private final ScriptedServer server = new ScriptedServer();
    private final Strategy pool = Strategy.pool(20).timedBy(server.clock);

    @Test
    void theBackoffCanBeSet() {
        server.setScript(_ -> serverError());

        server.awaitResult(pool.withRetryPolicy(RetryPolicy.ofAttempts(4).withBackoff(ofSeconds(10), ofSeconds(20)))
                .mapOutcomes(createInputs(1), server));

        assertThat(server.getArrivalIntervals()).hasSize(3);
        assertThat(server.getArrivalIntervals().getFirst()).isBetween(5 * SECOND_NANOS, 11 * SECOND_NANOS);
        assertThat(server.getArrivalIntervals().getLast()).isBetween(10 * SECOND_NANOS, 21 * SECOND_NANOS);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 30})
    void theAttemptsOfAThrottledInputCanBeSet(int attemptCount) {
        server.setScript(request -> request.input() == 5 ? throttled() : successAfter(10));

        Outcomes<Integer, Integer> outcomes =
                server.awaitResult(pool.withRetryPolicy(RetryPolicy.DEFAULT.withThrottledAttempts(attemptCount))
                        .mapOutcomes(createInputs(1000), server));

        assertThat(outcomes.failures()).map(Outcome::input).containsExactly(5);
        assertThat(server.getArrivalTimesOf(5)).hasSize(attemptCount);
    }

    @ParameterizedTest
    @CsvSource({"true,100,false", "true,400,true", "false,100,false", "false,400,true"})
    void theOutageTimeoutDecidesWhetherALongOutageIsSurvived(boolean throttles, int timeoutSeconds, boolean survives) {
        server.setScript(request -> request.arrivalNanos() < SECOND_NANOS || request.arrivalNanos() > 300 * SECOND_NANOS
                ? successAfter(50)
                : throttles ? throttled() : serverError());

        var job = pool.withRetryPolicy(RetryPolicy.ofAttempts(3).withOutageTimeout(ofSeconds(timeoutSeconds)))
                .map(createInputs(2000), server);
        server.clock.runUntilDone(job);

        assertThat(job.isCompletedExceptionally()).isNotEqualTo(survives);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retryingAndAPolicyKeepEachOthersSettingsInAnyOrder(boolean policyFirst) {
        server.setScript(request -> request.input() == 0 ? serverError() : httpError(500, 10));
        RetryPolicy policy = RetryPolicy.DEFAULT
                .withBackoff(ofSeconds(20), ofSeconds(20))
                .withFilter(error -> error instanceof IllegalStateException);
        Strategy strategy = policyFirst
                ? pool.withRetryPolicy(policy).retrying(5)
                : pool.retrying(5).withRetryPolicy(policy);

        server.awaitResult(strategy.mapOutcomes(createInputs(2), server));

        assertThat(ScriptedServer.getArrivalIntervals(server.getArrivalTimesOf(0)))
                .hasSize(4)
                .allMatch(nanos -> nanos >= 10 * SECOND_NANOS);
        assertThat(server.getArrivalTimesOf(1)).hasSize(1);
    }

    @Test
    void aPolicyWithoutAFilterKeepsAnEarlierOne() {
        server.setScript(_ -> serverError());

        server.awaitResult(pool.retrying(5, _ -> false)
                .withRetryPolicy(RetryPolicy.ofAttempts(3))
                .mapOutcomes(createInputs(1), server));

        assertThat(server.requests).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theLaterNumberOfAttemptsApplies(int attemptCount) {
        server.setScript(_ -> serverError());

        server.awaitResult(pool.retrying(5)
                .withRetryPolicy(RetryPolicy.ofAttempts(attemptCount))
                .mapOutcomes(createInputs(1), server));

        assertThat(server.requests).hasSize(attemptCount);
    }

    @Test
    void invalidValuesAreRejectedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryPolicy.ofAttempts(0))
                .withMessageContainingAll("attempts", "0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryPolicy.DEFAULT.withBackoff(ofSeconds(2), ofSeconds(1)))
                .withMessageContainingAll("PT2S", "PT1S");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryPolicy.DEFAULT.withMaxRetryAfter(ofSeconds(-1)))
                .withMessageContaining("PT-1S");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetryPolicy.DEFAULT.withOutageTimeout(Duration.ZERO))
                .withMessageContaining("outageTimeout");
    }
}
