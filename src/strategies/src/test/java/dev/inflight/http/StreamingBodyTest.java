package dev.inflight.http;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static dev.inflight.testing.TestFutures.awaitFailure;
import static dev.inflight.testing.TestFutures.getError;
import static dev.inflight.testing.TestServer.CLIENT;
import static java.net.http.HttpResponse.BodyHandlers.ofInputStream;
import static java.net.http.HttpResponse.BodyHandlers.ofLines;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import dev.inflight.testing.TestServer;
import dev.inflight.testing.TestServer.Response;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A response whose body is still open is in flight. The server sends one line, and the second when the test allows it. */
class StreamingBodyTest {
    private static final int LIMIT = 4;

    private final TestServer server = new TestServer();
    private final Semaphore bodyEnds = new Semaphore(0);
    private final Function<Integer, CompletableFuture<HttpResponse<InputStream>>> openStream =
            createOperation(ofInputStream());

    @BeforeEach
    void setScript() {
        server.setScript((_, _) -> new Response(200, Map.of(), output -> {
            output.write("first\n".getBytes(UTF_8));
            output.flush();
            bodyEnds.acquire();
            output.write("second\n".getBytes(UTF_8));
        }));
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({"stream,false", "stream,true", "lines,false", "lines,true"})
    void aSlotLastsUntilTheBodyEnds(String bodyType, boolean shared) {
        Strategy pool = shared ? Strategy.pool(SharedLimit.of(LIMIT)) : Strategy.pool(LIMIT);
        Queue<CompletableFuture<Long>> lineCounts = new ConcurrentLinkedQueue<>();
        Consumer<Stream<String>> startReading =
                lines -> lineCounts.add(CompletableFuture.supplyAsync(lines::count, Thread::startVirtualThread));

        CompletableFuture<?> job = bodyType.equals("lines")
                ? pool.forEachOutcome(
                        createInputs(20),
                        createOperation(ofLines()),
                        outcome -> startReading.accept(outcome.value().body()))
                : pool.forEachOutcome(
                        createInputs(20), openStream, outcome -> startReading.accept(readLines(outcome.value())));
        Await.waitUntil("the first responses arrive", () -> lineCounts.size() >= LIMIT);
        assertThat(Await.tryWaitUntil(Await.QUIET_PERIOD, () -> server.counter.getCallCount() > LIMIT))
                .isFalse();
        bodyEnds.release(20);
        job.join();

        assertThat(lineCounts).hasSize(20).map(CompletableFuture::join).containsOnly(2L);
        assertThat(server.counter.getPeak()).isEqualTo(LIMIT);
    }

    @Test
    void closingTheBodyFreesThePermitOfACall() throws IOException {
        SharedLimit limit = SharedLimit.of(1);

        InputStream body = limit.call(() -> openStream.apply(0)).join().body();
        assertThat(Await.tryWaitUntil(Await.QUIET_PERIOD, () -> limit.inFlight() == 0))
                .isFalse();
        body.close();

        Await.waitUntil("the permit is released", () -> limit.inFlight() == 0);
    }

    @Test
    void theTimeoutEndsAStalledBodyThatWasDelivered() {
        SharedLimit limit = SharedLimit.of(1);
        CompletableFuture<Outcome<Integer, HttpResponse<InputStream>>> delivered = new CompletableFuture<>();

        var _ = Strategy.pool(limit).timeout(ofMillis(500)).forEachOutcome(List.of(0), openStream, delivered::complete);

        // On a slow machine the timeout can precede the headers, and value() then throws.
        var reading =
                delivered.thenApplyAsync(outcome -> readLines(outcome.value()).count(), Thread::startVirtualThread);
        Await.waitUntil("the read fails", reading::isCompletedExceptionally);
        Await.waitUntil("the permit is released", () -> limit.inFlight() == 0);
    }

    @Test
    void theTimeoutEndsAStalledBodyThatTheOperationReads() {
        SharedLimit limit = SharedLimit.of(1);
        CallCounter readers = new CallCounter();

        var job = Strategy.pool(limit)
                .timeout(ofMillis(300))
                .map(
                        List.of(0),
                        input -> openStream
                                .apply(input)
                                .thenApplyAsync(
                                        response -> {
                                            readers.recordStart();
                                            try {
                                                return readLines(response).count();
                                            } finally {
                                                readers.recordEnd();
                                            }
                                        },
                                        Thread::startVirtualThread));

        assertThat(awaitFailure(job)).isInstanceOf(TimeoutException.class);
        Await.waitUntil(
                "the read ends and the permit is released", () -> readers.getInFlight() + limit.inFlight() == 0);
    }

    @Test
    void aMapThatReadsEachBodyInsideTheOperationKeepsItsLimit() {
        bodyEnds.release(20);

        var job = Strategy.pool(LIMIT)
                .map(
                        createInputs(20),
                        input -> openStream
                                .apply(input)
                                .thenApplyAsync(response -> readLines(response).count(), Thread::startVirtualThread));

        assertThat(job.join()).hasSize(20).containsOnly(2L);
        assertThat(server.counter.getPeak()).isLessThanOrEqualTo(LIMIT);
    }

    @ParameterizedTest
    @CsvSource({"map,false", "map,true", "mapOutcomes,false"})
    void aJobThatWouldWaitForItsOwnResultsFailsAndSaysWhatToDo(String method, boolean shared) {
        SharedLimit limit = SharedLimit.of(LIMIT);
        Strategy pool = shared ? Strategy.pool(limit) : Strategy.pool(LIMIT);

        CompletableFuture<?> job = method.equals("map")
                ? pool.map(createInputs(20), openStream)
                : pool.mapOutcomes(createInputs(20), openStream);

        Await.waitUntil("the job ends", job::isDone);
        assertThat(getError(job)).hasMessageContainingAll("body", "inside the operation");
        Await.waitUntil("the permits are released", () -> limit.inFlight() == 0);
    }

    @Test
    void aMapWithinItsLimitReturnsOpenBodies() {
        var responses =
                Strategy.pool(LIMIT).map(createInputs(LIMIT), openStream).join();
        bodyEnds.release(LIMIT);

        assertThat(responses).map(response -> readLines(response).count()).containsExactly(2L, 2L, 2L, 2L);
    }

    @Test
    void forEachClosesTheBodiesThatItDiscards() {
        var job = Strategy.pool(LIMIT).forEach(createInputs(20), openStream);

        Await.waitUntil("the job ends", job::isDone);
        assertProgress(job, 20, 20, 0);
    }

    private <B> Function<Integer, CompletableFuture<HttpResponse<B>>> createOperation(
            HttpResponse.BodyHandler<B> bodyHandler) {
        return HttpOperation.create(
                CLIENT,
                (Integer input) -> HttpRequest.newBuilder(server.getUri(input)).build(),
                bodyHandler);
    }

    private static Stream<String> readLines(HttpResponse<InputStream> response) {
        return new BufferedReader(new InputStreamReader(response.body(), UTF_8)).lines();
    }
}
