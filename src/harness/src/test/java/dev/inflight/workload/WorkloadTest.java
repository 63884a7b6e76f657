package dev.inflight.workload;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

class WorkloadTest {
    private final SimulatedClock clock = new SimulatedClock();

    @Test
    void timersFireByTimeAndThenInTheOrderTheyWereScheduled() {
        List<String> fired = new ArrayList<>();
        Future<?> last = clock.schedule(() -> fired.add("c"), 2, MILLISECONDS);
        clock.schedule(() -> fired.add("cancelled"), 1, MILLISECONDS).cancel(false);
        List.of("a", "b")
                .forEach(name -> assertThat(clock.schedule(() -> fired.add(name), 1, MILLISECONDS)
                                .isDone())
                        .isFalse());
        clock.runUntilDone(last);
        assertThat(fired).containsExactly("a", "b", "c");
        assertThat(clock.getNanos()).isEqualTo(2_000_000);
    }

    @Test
    void aHangOnTheSimulatedClockFails() {
        assertThatIllegalStateException().isThrownBy(() -> clock.runUntilDone(new CompletableFuture<>()));
    }

    @Test
    void aCancelledCallDecrementsTheProbeOnce() {
        FakeOperation operation = new FakeOperation(clock, input -> input);
        operation.apply(1).cancel(true);
        CompletableFuture<Integer> second = operation.apply(2);
        clock.runUntilDone(second);
        assertThat(second).isCompletedWithValue(2);
        assertThat(operation.getProbe().getInFlight()).isZero();
        assertThat(operation.getProbe().getPeak()).isOne();
    }

    @Test
    void delaysRepeatBySeedAndASecondAttemptHasAnIndependentDelay() {
        Delays delays = Delays.draw(Distribution.LOGNORMAL.getLatency(), 100, 5);
        IntToLongFunction attempts = delays.createAttemptDelays();
        assertThat(attempts.applyAsLong(0))
                .isEqualTo(
                        Delays.draw(Distribution.LOGNORMAL.getLatency(), 1, 5).getNanos(0))
                .isNotEqualTo(attempts.applyAsLong(0));
        assertThat(delays.getInputs())
                .allSatisfy(input -> assertThat(delays.getEstimatedNanos(input) / delays.getNanos(input))
                        .isBetween(0.5, 2.0));
    }

    @Test
    void theServerRejectsRequestsOverItsCap() throws Exception {
        HttpClient client =
                HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
        try (LoopbackServer server = new LoopbackServer(1)) {
            CompletableFuture<Void> requestReceived = new CompletableFuture<>();
            LoopbackServer.Traffic traffic = server.serve(input -> {
                requestReceived.complete(null);
                return new LoopbackServer.Reply(200, Duration.ofHours(1).toNanos());
            });
            HttpRequest request = HttpRequest.newBuilder(server.getUri(7)).build();
            CompletableFuture<?> first = client.sendAsync(request, HttpResponse.BodyHandlers.discarding());
            requestReceived.get();

            assertThat(client.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(429);
            assertThat(first).isNotDone();
            assertThat(traffic.rejections()).isOne();
            assertThat(traffic.peak()).isEqualTo(2);
        }
    }
}
