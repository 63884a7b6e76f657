package dev.inflight.http;

import static dev.inflight.testing.TestFutures.awaitFailure;
import static dev.inflight.testing.TestServer.CLIENT;
import static java.net.http.HttpResponse.BodyHandlers.ofString;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.testing.Await;
import dev.inflight.testing.TestServer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HttpOperation against servers on loopback. */
class HttpOperationTest {
    private final InetAddress loopback = InetAddress.ofLiteral("127.0.0.1");
    private final TestServer server = new TestServer();
    private final CountDownLatch bodyClosed = new CountDownLatch(1);
    private final HttpResponse.BodyHandler<AutoCloseable> closeableBody =
            HttpResponse.BodyHandlers.replacing(bodyClosed::countDown);

    @AfterEach
    void stopServer() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "429,Retry-After=7,PT7S",
        "429,Retry-After=7&retry-after-ms=1500.5,PT1.5005S",
        "503,,",
        "529,Retry-After=soon,",
        "403,Retry-After=60,PT1M",
        "403,x-ratelimit-remaining=0&x-ratelimit-reset-after=9,PT9S"
    })
    void throttlingIsRecognizedWithItsDelay(int status, String headers, Duration expectedDelay) {
        setResponse(status, headers);

        Throwable failure = awaitFailure(
                HttpOperation.create(CLIENT, this::createRequest, ofString()).apply(0));

        assertThat(failure).isInstanceOf(ThrottledException.class).hasCauseInstanceOf(HttpStatusException.class);
        assertThat(((ThrottledException) failure).delay().orElse(null)).isEqualTo(expectedDelay);
        assertThat(failure.getMessage()).doesNotContain("secret");
    }

    @ParameterizedTest
    @CsvSource({
        "302,,1",
        "403,x-ratelimit-remaining=5,1",
        "404,,1",
        "408,,2",
        "500,,2",
        "501,,1",
        "429,x-should-retry=false,1",
        "409,x-should-retry=true,2"
    })
    void otherStatusesFailAndOnlyTransientOnesAreRetried(int status, String headers, int expectedRequestCount) {
        setResponse(status, headers);

        Throwable failure = awaitFailure(Strategy.pool(1)
                .retrying(2)
                .map(List.of(0), HttpOperation.create(CLIENT, this::createRequest, ofString())));

        assertThat(failure).hasMessageContaining("status " + status).hasMessageNotContaining("secret");
        assertThat(((HttpStatusException) failure).getResponse().body()).isEqualTo("body");
        assertThat(server.counter.getCallCount()).isEqualTo(expectedRequestCount);
    }

    @Test
    void aThrottledResponseIsClosed() throws Exception {
        setResponse(429, null);

        awaitFailure(
                HttpOperation.create(CLIENT, this::createRequest, closeableBody).apply(0));

        assertThat(bodyClosed.await(10, SECONDS)).isTrue();
    }

    @Test
    void aResponseThatAnOuterWrapperFailsIsClosed() throws Exception {
        setResponse(200, null);
        var operation = HttpOperation.create(CLIENT, this::createRequest, closeableBody);

        awaitFailure(Operations.withActualWeight(operation, _ -> -1).apply(0));

        assertThat(bodyClosed.await(10, SECONDS)).isTrue();
    }

    @Test
    void aSuccessIsNotClosedAndItsMalformedHeaderIsCounted() {
        setResponse(200, "x-ratelimit-remaining=many");
        SharedLimit limit = SharedLimit.of(1);

        Strategy.pool(limit)
                .map(List.of(0), HttpOperation.create(CLIENT, this::createRequest, closeableBody))
                .join();

        assertThat(bodyClosed.getCount()).isOne();
        assertThat(limit.getStats().malformedHeaders()).isOne();
    }

    @Test
    void cancellationClosesTheConnectionThroughWrappersAndALimit() throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, loopback)) {
            var request = HttpOperation.create(CLIENT, (Integer port) -> createRequestTo(port), ofString());
            var operation = Operations.withActualWeight(
                    Operations.withRateLimitHeaders(
                            request, response -> response.headers().map()),
                    _ -> 1);
            var call = SharedLimit.of(1).call(() -> operation.apply(listener.getLocalPort()));
            try (Socket connection = listener.accept()) {
                connection.setSoTimeout(10_000);
                assertThat(connection.getInputStream().read()).isEqualTo('G');

                call.cancel(false);

                assertThat(connection.getInputStream().readAllBytes()).isNotEmpty();
            }
        }
    }

    @Test
    void cancellingADerivedStageClosesTheConnectionAndFreesThePermit() throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, loopback)) {
            var request = HttpOperation.create(CLIENT, (Integer port) -> createRequestTo(port), ofString());
            SharedLimit limit = SharedLimit.of(1);
            var job = Strategy.pool(limit)
                    .map(
                            List.of(listener.getLocalPort()),
                            port -> request.apply(port)
                                    .thenApply(HttpResponse::body)
                                    .thenApply(String::length));
            try (Socket connection = listener.accept()) {
                connection.setSoTimeout(10_000);
                assertThat(connection.getInputStream().read()).isEqualTo('G');

                job.cancel(false);

                assertThat(connection.getInputStream().readAllBytes()).isNotEmpty();
                Await.waitUntil("the permit is released", () -> limit.inFlight() == 0);
            }
        }
    }

    /** The JDK's client repeats a GET by itself, and no other method. */
    @ParameterizedTest
    @CsvSource({"PUT,1,2,true", "DELETE,1,2,true", "PUT,9,2,false", "POST,1,1,false"})
    void anIdempotentRequestWhoseConnectionClosedUnansweredIsSentOnceMore(
            String method, int closeCount, int expectedRequestCount, boolean succeeds) {
        server.setScript(
                (_, attempt) -> attempt <= closeCount ? TestServer.Response.NONE : TestServer.Response.of(200, "body"));
        var operation = HttpOperation.create(
                CLIENT,
                (Integer input) -> HttpRequest.newBuilder(server.getUri(input))
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .build(),
                ofString());

        var outcomes = Strategy.pool(1).mapOutcomes(List.of(0), operation).join();

        assertThat(outcomes.all().getFirst().succeeded()).isEqualTo(succeeds);
        assertThat(server.counter.getCallCount()).isEqualTo(expectedRequestCount);
    }

    private HttpRequest createRequest(int input) {
        return createRequestTo(server.getPort());
    }

    private static HttpRequest createRequestTo(int port) {
        return HttpRequest.newBuilder(URI.create("http://user:secret@127.0.0.1:" + port + "/secret/0?key=secret"))
                .build();
    }

    /** {@code headers} has the form of a query string. */
    private void setResponse(int status, String headers) {
        Map<String, String> headerMap = Stream.ofNullable(headers)
                .flatMap(Pattern.compile("&")::splitAsStream)
                .map(header -> header.split("=", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
        server.setScript((_, _) -> TestServer.Response.of(status, headerMap, "body"));
    }
}
