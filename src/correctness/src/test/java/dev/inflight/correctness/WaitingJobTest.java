package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttledFor;
import static dev.inflight.correctness.SimulatedHttpClient.createGetOperation;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.inflight.Job;
import dev.inflight.Operations;
import dev.inflight.RetryPolicy;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a job that waits says in its progress, its log and its retry events. */
class WaitingJobTest {
    private final ScriptedServer server = new ScriptedServer();
    private final Logger logger = Logger.getLogger("dev.inflight");
    private final List<LogRecord> logRecords = new CopyOnWriteArrayList<>();
    private final List<RetryPolicy.Event> events = new ArrayList<>();

    @BeforeEach
    void captureLog() {
        // A filter that returns false also keeps the records off the console.
        logger.setFilter(logRecord -> !logRecords.add(logRecord));
    }

    @AfterEach
    void restoreLog() {
        logger.setFilter(null);
    }

    @ParameterizedTest
    @EnumSource
    void aJobThatOnlyWaitsForOneInputsLongDelayLogsIt(LimitKind kind) {
        server.setScript(request ->
                request.input() == 3 && request.attempt() == 1 ? throttledFor(ofMinutes(10)) : successAfter(10));
        var job = kind.createPool(server, 4).map(createInputs(100), server);

        server.runUntil(10 * SECOND_NANOS);
        assertThat(job.progress().hold()).isPresent();
        assertThat(logRecords)
                .singleElement()
                .matches(record -> record.getMessage().contains("wait for a retry"));

        server.awaitResult(job);
        assertThat(logRecords).hasSize(2);
    }

    @ParameterizedTest
    @EnumSource
    void aPauseShowsItsEndAndItsError(LimitKind kind) {
        var response = throttledFor(ofSeconds(30));
        server.setScript(request -> request.arrivalNanos() == 0 ? response : successAfter(10));
        Instant startTime = Instant.now();
        var job = kind.createPool(server, 4).map(createInputs(100), server);

        server.runUntil(10 * SECOND_NANOS);

        Job.Hold hold = job.progress().hold().orElseThrow();
        assertThat(hold.reason()).isNotBlank();
        assertThat(hold.lastError()).containsSame(response.error());
        assertThat(hold.until().orElseThrow())
                .isBetween(startTime.plusSeconds(20), Instant.now().plusSeconds(21));
        assertThat(job.progress().retrying()).isEqualTo(4);
        assertThat(job.toString()).contains("4 started", hold.reason(), "ThrottledException");

        server.awaitResult(job);
        assertThat(job.progress().hold()).isEmpty();
        assertThat(job.progress().retrying()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void anOutageShowsItsRetriesAndItsError(LimitKind kind) {
        var response = serverError();
        server.setScript(request -> request.input() < 100 ? successAfter(10) : response);
        var job = kind.createPool(server, 4).retrying(3).mapOutcomes(createInputs(130), server);

        server.runUntil(30 * SECOND_NANOS);

        Job.Progress progress = job.progress();
        assertThat(job).isNotDone();
        assertThat(progress.hold().orElseThrow().lastError()).containsSame(response.error());
        assertThat(progress.retrying())
                .isPositive()
                .isEqualTo(progress.started() - progress.succeeded() - progress.failed());
        assertThat(job.toString()).contains(progress.hold().orElseThrow().reason());
        assertThat(getLevels()).contains(Level.WARNING);
    }

    @Test
    void anExhaustedQuotaIsAHold() {
        SharedLimit api = server.createLimitBuilder().inFlight(1).build();
        var job = Strategy.pool(api)
                .map(
                        createInputs(2),
                        Operations.withRateLimitHeaders(
                                server, _ -> Map.of("RateLimit", List.of("default;r=0;t=600"))));

        server.runUntil(10 * SECOND_NANOS);

        assertThat(job.progress().hold().orElseThrow().until()).isPresent();
    }

    @Test
    void aPausedKeyIsAHoldWhenNoOtherKeyHasWork() {
        server.setScript(_ -> throttledFor(ofSeconds(30)));
        var job = LimitKind.PLAIN
                .createPool(server, 4)
                .perKey((Integer _) -> "host", 2)
                .map(createInputs(9), server);

        server.runUntil(10 * SECOND_NANOS);

        assertThat(job.progress().hold().orElseThrow().lastError()).containsInstanceOf(ThrottledException.class);
    }

    @Test
    void aBackoffCountsAsRetryingAndHoldsNothing() {
        server.setScript(request -> request.input() == 0 && request.attempt() == 1 ? serverError() : successAfter(10));
        var job = LimitKind.SHARED.createPool(server, 4).retrying(2).map(createInputs(1000), server);

        server.runUntil(40 * MILLISECOND_NANOS);

        assertThat(job.progress().retrying()).isOne();
        assertThat(job.progress().hold()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"PLAIN,5,false", "PLAIN,6,true", "SHARED,5,false", "SHARED,6,true"})
    void aPauseOfOverFiveSecondsIsLoggedWhenItBeginsAndEnds(LimitKind kind, int pauseSeconds, boolean isLogged) {
        server.setScript(
                request -> request.arrivalNanos() == 0 ? httpError(429, ofSeconds(pauseSeconds)) : successAfter(10));
        var job = kind.createPool(server, 20).map(createInputs(100), createGetOperation(server));

        server.runUntil(SECOND_NANOS);
        assertThat(getLevels()).isEqualTo(isLogged ? List.of(Level.WARNING) : List.of());

        server.awaitResult(job);
        assertThat(getLevels()).isEqualTo(isLogged ? List.of(Level.WARNING, Level.INFO) : List.of());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLogHasNoPathOrCredential(boolean isSdkError) {
        var sdkError =
                new ThrottledException("GET /secret?key=secret", ofSeconds(30), new IOException("Bearer secret"));
        var response = isSdkError ? new ScriptedServer.Response(0, sdkError) : httpError(429, ofSeconds(30));
        server.setScript(request -> request.attempt() == 1 ? response : successAfter(10));

        server.awaitResult(LimitKind.PLAIN
                .createPool(server, 4)
                .perKey((Integer _) -> "secret", 2)
                .map(List.of(0), createGetOperation(server)));

        assertThat(logRecords)
                .isNotEmpty()
                .map(new SimpleFormatter()::format)
                .noneMatch(text -> text.contains("secret"));
    }

    @Test
    void aThousandPausedKeysDoNotFloodTheLog() {
        server.setScript(request -> request.attempt() == 1 ? throttledFor(ofSeconds(30)) : successAfter(10));

        server.awaitResult(LimitKind.PLAIN
                .createPool(server, 50)
                .perKey((Integer input) -> input, 1)
                .map(createInputs(1000), server));

        assertThat(logRecords.size()).isBetween(1, 20);
    }

    @ParameterizedTest
    @EnumSource
    void theRetryListenerGetsOneEventForEachRetryOrThrottle(LimitKind kind) {
        var failure = serverError();
        var throttle = throttledFor(ofSeconds(3));
        server.setScript(request -> request.attempt() == 2 ? throttle : failure);

        server.awaitResult(kind.createPool(server, 4)
                .withRetryPolicy(RetryPolicy.ofAttempts(2).withListener(events::add))
                .mapOutcomes(List.of(7), server));

        assertThat(events)
                .extracting(RetryPolicy.Event::input, RetryPolicy.Event::error, RetryPolicy.Event::attempt)
                .containsExactly(tuple(7, failure.error(), 1), tuple(7, throttle.error(), 2));
        assertThat(events.getFirst().delay()).isBetween(ofMillis(50), ofMillis(100));
        assertThat(events.getLast().delay()).isEqualTo(ofSeconds(3));
        assertThat(server.getArrivalIntervals().getFirst())
                .isEqualTo(failure.nanos() + events.getFirst().delay().toNanos());
    }

    private List<Level> getLevels() {
        return logRecords.stream().map(LogRecord::getLevel).toList();
    }
}
