package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.httpError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.correctness.ScriptedServer.throttled;
import static dev.inflight.correctness.SimulatedHttpClient.newRequest;
import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static java.net.http.HttpResponse.BodyHandlers.ofString;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Blocking;
import dev.inflight.Classification;
import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.correctness.ScriptedServer.HttpError;
import dev.inflight.http.HttpOperation;
import dev.inflight.http.HttpStatusException;
import dev.inflight.testing.ManualOperation;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Classifiers of an SDK's exceptions and of response bodies. */
class ClassifierTest {
    private final ScriptedServer server = new ScriptedServer();
    private final SharedLimit api = server.createLimitBuilder().inFlight(20).build();
    private final Strategy pool = Strategy.pool(api).retrying(3);
    private final Function<Integer, CompletableFuture<Integer>> sdk = withSdkClassifier(server);

    @ParameterizedTest
    @ValueSource(strings = {"direct", "derived", "inside", "outside", "blocking"})
    void anSdks429IsThrottlingHoweverItIsWrapped(String variant) {
        server.setScript(request ->
                request.input() < 15 && request.attempt() <= 2 ? httpError(429, ofSeconds(2)) : successAfter(10));
        Function<Integer, CompletableFuture<Integer>> operation = switch (variant) {
            case "direct" -> sdk;
            case "derived" -> withSdkClassifier(server.andThen(stage -> stage.thenApply(value -> value)));
            case "inside" -> Operations.withActualWeight(sdk, _ -> 1);
            case "outside" -> withSdkClassifier(Operations.withRateLimitHeaders(server, _ -> Map.of()));
            default ->
                withSdkClassifier(Blocking.of(
                        (Integer input) -> {
                            if (input < 15 && server.getArrivalTimesOf(input).size() < 2) {
                                var _ = server.apply(input);
                                throw new HttpError(429, Map.of("retry-after", List.of("2")), "");
                            }
                            return input;
                        },
                        server.clock));
        };

        assertThat(server.awaitResult(Strategy.pool(api).map(createInputs(100), operation)))
                .isEqualTo(createInputs(100));

        assertThat(api.getStats().throttled()).isEqualTo(15 * 2);
        assertThat(ScriptedServer.getArrivalIntervals(server.getArrivalTimesOf(0)))
                .allMatch(nanos -> nanos >= 2 * SECOND_NANOS);
    }

    @Test
    void anSdks429IsThrottlingUnderCall() {
        server.setScript(request -> request.attempt() == 1 ? httpError(429, ofSeconds(2)) : successAfter(10));

        assertThat(server.awaitResult(api.call(() -> sdk.apply(7)))).isEqualTo(7);

        assertThat(server.getArrivalIntervals()).containsExactly(2001 * MILLISECOND_NANOS);
    }

    @ParameterizedTest
    @CsvSource({"400,1", "401,1", "404,1", "500,3", "429,12"})
    void aFinalFailureIsTheSdksOwnException(int status, int expectedRequestCount) {
        ScriptedServer.Response response = httpError(status, 10);
        server.setScript(request -> request.input() == 5 ? response : successAfter(10));

        var outcomes = server.awaitResult(pool.mapOutcomes(createInputs(1000), sdk));

        assertThat(server.getArrivalTimesOf(5)).hasSize(expectedRequestCount);
        assertThat(outcomes.failures())
                .singleElement()
                .satisfies(failure -> assertThat(failure.error()).containsSame(response.error()));
    }

    @Test
    void aFailedCallKeepsTheSdksOwnException() {
        ScriptedServer.Response response = httpError(401, 10);
        server.setScript(_ -> response);

        var call = api.call(() -> sdk.apply(0));
        server.clock.runUntilDone(call);

        assertThat(call.exceptionNow()).isSameAs(response.error());
    }

    @Test
    void anExceptionThatTheOperationThrowsIsClassifiedToo() {
        AtomicInteger callCount = new AtomicInteger();

        server.awaitResult(pool.mapOutcomes(List.of(0), withSdkClassifier(_ -> {
            callCount.incrementAndGet();
            throw new HttpError(401, Map.of(), "");
        })));

        assertThat(callCount).hasValue(1);
    }

    @Test
    void theQuotaHeadersOfAnSdksExceptionSteerTheLimit() {
        var error = new HttpError(404, Map.of("ratelimit", List.of("default;r=0;t=30")), "");
        server.setScript(request -> request.input() == 0 ? new ScriptedServer.Response(0, error) : successAfter(10));
        server.clock.runUntilDone(api.call(() -> sdk.apply(0)));

        server.awaitResult(api.call(() -> sdk.apply(1)));

        assertThat(server.getArrivalTimesOf(1).getFirst()).isBetween(30 * SECOND_NANOS, 31 * SECOND_NANOS);
    }

    @Test
    void cancellationPassesThroughAClassifier() {
        ManualOperation operation = new ManualOperation();

        pool.map(List.of(0), withSdkClassifier(operation)).cancel(true);

        assertThat(operation.getStage(0)).isCancelled();
        assertThat(api.inFlight()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"weight", "headers", "errorClassifier", "responseClassifier", "nullClassification"})
    void aBugInAWrappersFunctionIsNotRetried(String function) {
        RuntimeException bug = new ClassCastException();
        server.setScript(
                _ -> function.equals("weight") || function.equals("headers") ? successAfter(10) : httpError(500, 10));
        Function<Integer, ? extends CompletableFuture<?>> operation = switch (function) {
            case "weight" ->
                Operations.<Integer, Integer>withActualWeight(server, _ -> {
                    throw bug;
                });
            case "headers" ->
                Operations.<Integer, Integer>withRateLimitHeaders(server, _ -> {
                    throw bug;
                });
            case "errorClassifier" ->
                Operations.<Integer, Integer>withClassifier(server, _ -> {
                    throw bug;
                });
            case "responseClassifier" ->
                createOperation(_ -> {
                    throw bug;
                });
            default -> createOperation(_ -> null);
        };

        var outcomes = server.awaitResult(pool.<Integer, Object>mapOutcomes(createInputs(300), operation));

        assertThat(outcomes.failures().size()).isEqualTo(300);
        assertThat(server.requests.size()).isEqualTo(300);
        assertThat(server.clock.getNanos()).isEqualTo(150 * MILLISECOND_NANOS);
    }

    @Test
    void a403ThatOnlyItsBodyIdentifiesPausesTheLimit() {
        LongPredicate isBlocked = nanos -> nanos >= 500 * MILLISECOND_NANOS && nanos < 60 * SECOND_NANOS;
        server.setScript(request -> isBlocked.test(request.arrivalNanos())
                ? httpError(403, "You have exceeded a secondary rate limit")
                : successAfter(100));

        var responses = server.awaitResult(pool.map(
                createInputs(1000),
                createOperation(response -> response.body().contains("secondary rate limit")
                        ? Classification.throttled(ofMinutes(1))
                        : classifyByStatus(response))));

        assertThat(responses).hasSize(1000).allMatch(response -> response.statusCode() == 200);
        assertThat(server.getArrivalTimes()).filteredOn(isBlocked::test).hasSizeLessThanOrEqualTo(20);
        assertThat(server.clock.getNanos()).isLessThan(70 * SECOND_NANOS);
    }

    @Test
    void a429ThatItsBodyMakesPermanentFailsAtOnce() {
        server.setScript(_ -> httpError(429, "insufficient_quota"));

        var job = pool.map(
                createInputs(1000),
                createOperation(response -> response.body().contains("insufficient_quota")
                        ? Classification.permanent()
                        : classifyByStatus(response)));
        server.clock.runUntilDone(job);

        assertThat(getError(job)).isInstanceOf(HttpStatusException.class).hasMessageContaining("429");
        assertThat(server.clock.getNanos()).isEqualTo(MILLISECOND_NANOS);
        assertThat(api.getStats().throttled()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {304, 404})
    void anErrorStatusCanBeAResult(int status) {
        server.setScript(_ -> httpError(status, 10));

        var responses = server.awaitResult(pool.map(createInputs(3), createOperation(_ -> Classification.success())));

        assertThat(responses).map(HttpResponse::statusCode).containsExactly(status, status, status);
    }

    @Test
    void aBodyCanMakeA200ThrottledOrRetryable() {
        server.setScript(request -> request.attempt() <= 2
                ? httpError(200, request.attempt() == 1 ? "Throttled" : "Error")
                : successAfter(10));

        var responses = server.awaitResult(pool.map(List.of(7), createOperation(response -> switch (response.body()) {
            case "Throttled" -> Classification.throttled();
            case "Error" -> Classification.retryable();
            default -> Classification.success();
        })));

        assertThat(responses).map(HttpResponse::body).containsExactly("7");
        assertThat(api.getStats().throttled()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void aThrottledExceptionWhoseCauseIsAnotherIsRetried(LimitKind kind) {
        var error = new ThrottledException("wrapped by the user", null, new ThrottledException());
        server.setScript(request -> request.attempt() == 1 ? new ScriptedServer.Response(0, error) : successAfter(10));

        assertThat(server.awaitResult(kind.createPool(server, 5).map(List.of(7), server)))
                .containsExactly(7);
    }

    @Test
    void anInnerCallThatHasGivenUpIsNotThrottlingForTheJob() {
        server.setScript(_ -> throttled());

        server.clock.runUntilDone(
                Strategy.pool(1).timedBy(server.clock).map(List.of(0), input -> api.call(() -> server.apply(input))));

        assertThat(server.requests).hasSize(12);
    }

    @ParameterizedTest
    @CsvSource({
        "POST,503,none,1",
        "POST,529,none,1",
        "PATCH,503,none,1",
        "POST,503,key,2",
        "POST,503,retrying,2",
        "POST,429,none,2",
        "GET,503,none,2",
        "PUT,503,none,2",
        "DELETE,529,none,2"
    })
    void anUnavailableResponseIsRepeatedOnlyIfThatIsSafe(
            String method, int status, String permission, int expectedRequestCount) {
        server.setScript(request -> request.attempt() == 1 ? httpError(status, 10) : successAfter(10));
        var operation = createOperation(method, permission.equals("key") ? "idempotency-key" : "x-request-id");

        var job = (permission.equals("retrying") ? pool : Strategy.pool(api)).map(List.of(0), operation);
        server.clock.runUntilDone(job);

        assertThat(server.requests).hasSize(expectedRequestCount);
        assertThat(job.isCompletedExceptionally()).isEqualTo(expectedRequestCount == 1);
    }

    @Test
    void aPostThatIsAnswered503IsSentOnceUnderCallAndStillPausesTheLimit() {
        server.setScript(request -> request.input() == 0 ? httpError(503, ofSeconds(5)) : successAfter(10));
        var post = createOperation("POST", "x-request-id");

        var call = api.call(() -> post.apply(0));
        server.clock.runUntilDone(call);
        server.awaitResult(api.call(() -> post.apply(1)));

        assertThat(getError(call)).hasMessageContaining("503");
        assertThat(server.getArrivalTimes()).containsExactly(0L, 5001 * MILLISECOND_NANOS);
    }

    private static <R> Function<Integer, CompletableFuture<R>> withSdkClassifier(
            Function<Integer, CompletableFuture<R>> operation) {
        return Operations.withClassifier(
                operation,
                error -> error instanceof HttpError e
                        ? Classification.ofHttp(e.status, e.headers)
                        : Classification.retryable());
    }

    private static Classification classifyByStatus(HttpResponse<?> response) {
        return Classification.ofHttp(response.statusCode(), response.headers().map());
    }

    private Function<Integer, CompletableFuture<HttpResponse<String>>> createOperation(
            Function<HttpResponse<String>, Classification> classifyResponse) {
        return HttpOperation.create(
                new SimulatedHttpClient(server),
                (Integer input) -> newRequest(input).build(),
                ofString(),
                classifyResponse);
    }

    private Function<Integer, CompletableFuture<HttpResponse<String>>> createOperation(
            String method, String headerName) {
        return HttpOperation.create(
                new SimulatedHttpClient(server),
                (Integer input) -> newRequest(input)
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .header(headerName, "order-" + input)
                        .build(),
                ofString());
    }
}
