package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Single calls whose callers do not wait for ever. The server is healthy, and answers in 100 ms. */
@SuppressWarnings("FutureReturnValueIgnored")
class CallerDeadlineTest {
    private static final long BURST_NANOS = 5 * SECOND_NANOS;
    private static final long RECOVERED_NANOS = BURST_NANOS + 5 * SECOND_NANOS;

    private final ScriptedServer server = new ScriptedServer();
    private final SharedLimit limit = server.createLimitBuilder().inFlight(1).build();

    @BeforeEach
    void setLatency() {
        server.setScript(_ -> successAfter(100));
    }

    /** The fixed limits have a capacity of 100 calls a second. */
    @ParameterizedTest
    @CsvSource({
        "inFlight,20,100",
        "inFlight,90,100",
        "inFlight,50,1000",
        "rate,20,100",
        "rate,80,300",
        "adaptive,20,100",
        "adaptive,50,1000"
    })
    void aBurstOfExpiredDeadlinesIsOverWithinSeconds(String kind, int callsPerSecond, int burstSize) {
        SharedLimit api = createLimit(kind);

        List<CompletableFuture<Integer>> lateCalls = runLoadWithBurst(callsPerSecond, burstSize, () -> {
            CompletableFuture<Integer> call = api.call(() -> server.apply(0));
            server.setDeadline(call, ofSeconds(1));
            return call;
        });

        assertThat(countFailures(lateCalls))
                .as("failures of %d calls", lateCalls.size())
                .isZero();
        assertThat(api.getStats().throttled()).isZero();
        assertThat(api.inFlight()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"inFlight", "rate", "adaptive"})
    void aBurstOfRejectionsIsNoEvidenceAboutTheServer(String kind) {
        SharedLimit api = createLimit(kind).withMaxWait(ofMillis(200));

        var lateCalls = runLoadWithBurst(30, 1000, () -> api.call(() -> server.apply(0)));

        assertThat(countFailures(lateCalls)).isZero();
        assertThat(server.requests).hasSizeLessThan(60 * 30 + 200);
        assertThat(api.getStats().throttled()).isZero();
    }

    @Test
    void jobsThatMissTheirDeadlinesDoNotPauseTheLimit() {
        for (int jobIndex = 0; jobIndex < 10; jobIndex++) {
            var job = Strategy.pool(limit).map(createInputs(5), server);
            server.setDeadline(job, ofMillis(50));
            server.clock.runUntilDone(job);
        }

        server.awaitResult(limit.call(() -> server.apply(0)));

        assertThat(server.clock.getNanos()).isEqualTo(600 * MILLISECOND_NANOS);
    }

    @Test
    void aCallIsRejectedAfterTheMaxWaitAndNeverSent() {
        limit.call(CompletableFuture::new);

        var call = limit.withMaxWait(ofSeconds(2)).call(() -> server.apply(0));
        server.clock.runUntilDone(call);

        assertThat(getError(call)).isInstanceOf(RejectedExecutionException.class);
        assertThat(server.clock.getNanos()).isEqualTo(2 * SECOND_NANOS);
        assertThat(limit.getStats().waiting()).isZero();
        assertThat(server.requests).isEmpty();
    }

    @Test
    void theMaxWaitDoesNotEndACallThatHasStarted() {
        limit.call(() -> server.apply(0));

        assertThat(server.awaitResult(limit.withMaxWait(ofMillis(150)).call(() -> server.apply(1))))
                .isOne();
    }

    @Test
    void aMaxWaitOfZeroNeverWaits() {
        SharedLimit view = limit.withMaxWait(Duration.ZERO);

        var first = view.call(() -> server.apply(0));
        var second = view.call(() -> server.apply(1));

        assertThat(getError(second)).isInstanceOf(RejectedExecutionException.class);
        assertThat(server.awaitResult(first)).isZero();
        assertThat(server.getInputs()).containsExactly(0);
    }

    @Test
    void theMaxWaitBoundsAPauseAfterAThrottle() {
        server.setScript(_ -> throttledFor(ofSeconds(30)));
        SharedLimit view = limit.withMaxWait(ofSeconds(1));

        var calls = List.of(view.call(() -> server.apply(0)), view.call(() -> server.apply(1)));
        server.runUntil(1100 * MILLISECOND_NANOS);

        assertThat(calls).allSatisfy(call -> assertThat(getError(call)).isInstanceOf(RejectedExecutionException.class));
        assertThat(server.requests).hasSize(1);
    }

    @Test
    void theMaxWaitBoundsTheWaitersUnderSustainedOverload() {
        SharedLimit view = limit.withMaxWait(ofSeconds(1));

        for (int millis = 0; millis < 5000; millis++) {
            server.runUntil(millis * MILLISECOND_NANOS);
            view.call(() -> server.apply(0));
        }

        assertThat(limit.getStats().waiting()).isBetween(900, 1001);
        assertThat(server.requests).hasSize(50);
    }

    @Test
    void theViewsOfPriorityAndMaxWaitKeepEachOthersSetting() {
        limit.call(() -> server.apply(0));
        limit.call(() -> server.apply(1));

        var urgent = limit.withPriority(1).withMaxWait(ofMillis(150)).call(() -> server.apply(2));
        var rejected = limit.withMaxWait(ofMillis(150)).withPriority(1).call(() -> server.apply(3));
        server.runUntil(SECOND_NANOS);

        assertThat(urgent).isCompletedWithValue(2);
        assertThat(getError(rejected)).isInstanceOf(RejectedExecutionException.class);
        assertThat(server.getInputs()).containsExactly(0, 2, 1);
    }

    @Test
    void theMaxWaitDoesNotApplyToJobs() {
        assertThat(server.awaitResult(
                        Strategy.pool(limit.withMaxWait(Duration.ZERO)).map(createInputs(5), server)))
                .isEqualTo(createInputs(5));
    }

    @Test
    void aNegativeMaxWaitIsRejected() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> limit.withMaxWait(ofSeconds(-1)))
                .withMessageContaining("PT-1S");
    }

    private SharedLimit createLimit(String kind) {
        SharedLimit.Builder builder = server.createLimitBuilder();
        return switch (kind) {
            case "inFlight" -> builder.inFlight(10).build();
            case "rate" -> builder.rate(100, ofSeconds(1)).build();
            default -> builder.adaptive().build();
        };
    }

    /** Runs a minute of steady calls with one burst, and returns the calls that were made 5 s after it or later. */
    private List<CompletableFuture<Integer>> runLoadWithBurst(
            int callsPerSecond, int burstSize, Supplier<CompletableFuture<Integer>> startCall) {
        List<CompletableFuture<Integer>> lateCalls = new ArrayList<>();
        for (int index = 0; index < burstSize; index++) {
            server.scheduleAt(BURST_NANOS, () -> {
                var _ = startCall.get();
            });
        }
        for (int index = 0; index < 60 * callsPerSecond; index++) {
            server.runUntil(index * SECOND_NANOS / callsPerSecond);
            CompletableFuture<Integer> call = startCall.get();
            if (server.clock.getNanos() >= RECOVERED_NANOS) {
                lateCalls.add(call);
            }
        }
        server.runUntil(62 * SECOND_NANOS);
        return lateCalls;
    }

    private static long countFailures(List<CompletableFuture<Integer>> calls) {
        return calls.stream()
                .filter(call -> call.state() != Future.State.SUCCESS)
                .count();
    }
}
