package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.workload.SimulatedClock;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Signals that the load did not cause must not lower an adaptive limit, and plain errors that it did cause must. */
class AdaptiveDisturbanceTest {
    private static final int MAX_IN_FLIGHT = 20;
    private static final int INPUT_COUNT = 20_000;

    @Test
    void toleratesRandomThrottling() {
        assertCloseToFixedLimit(
                (server, _) -> server.random.nextInt(50) == 0 ? server.throttle() : server.respond(100));
    }

    @Test
    void toleratesInputsThatAlwaysFail() {
        assertCloseToFixedLimit((server, _) -> server.random.nextInt(10) < 3 ? server.fail(100) : server.respond(100));
    }

    @Test
    void toleratesRepeatedRunsOfInputsThatFailEveryRetry() {
        Handler handler = (server, input) -> input % 200 >= 180 ? server.fail(2) : server.respond(100);
        assertCloseToFixedLimit(3, handler);
    }

    @Test
    void toleratesLatencyThatDependsOnTheInputGroup() {
        double[] groupMillis = new Random(1).doubles(INPUT_COUNT / 100, 20, 500).toArray();
        assertCloseToFixedLimit((server, input) -> server.respond((long) groupMillis[input / 100]));
    }

    @Test
    void toleratesThrottlingAtTheStart() {
        assertCloseToFixedLimit((server, _) -> server.getMillis() < 2000 ? server.throttle() : server.respond(100));
    }

    @Test
    void toleratesATemporaryRiseInLatency() {
        assertCloseToFixedLimit(
                (server, _) -> server.respond(300 + (server.getMillis() < 2000 ? server.getMillis() * 300 / 2000 : 0)));
    }

    @Test
    void toleratesASingleLongRetryAfter() {
        assertCloseToFixedLimit(
                (server, _) -> server.callCount == 10 ? server.throttleFor(60_000) : server.respond(100));
    }

    @Test
    void toleratesAQuotaThatIsAlreadyInUse() {
        assertCloseToFixedLimit((server, _) -> {
            long minute = server.getMillis() / 60_000;
            if (550 + server.acceptedCount >= 600 * (minute + 1) || server.getAcceptedCount(minute) >= 600) {
                return server.throttleFor(60_000 - server.getMillis() % 60_000);
            }
            return server.respond(100);
        });
    }

    @Test
    void learnsAConcurrencyLimitFromPlainErrors() {
        Server server = new Server();
        long failedCount = server.runJob(
                SharedLimit.builder().adaptive(),
                INPUT_COUNT,
                1,
                (_, _) -> server.inFlight >= 30 ? server.fail(2) : server.respond(100));
        assertThat(failedCount).isLessThan(INPUT_COUNT / 20);
        assertThat(server.getMillis()).isLessThan((long) (1.15 * INPUT_COUNT * 100 / 30));
    }

    @Test
    void learnsARateFromPlainErrors() {
        Server server = new Server();
        long failedCount = server.runJob(
                SharedLimit.builder().adaptive(),
                2000,
                1,
                (_, _) -> server.getAcceptedCount(server.getMillis() / 1000) >= 10
                        ? server.fail(2)
                        : server.respond(100));
        assertThat(failedCount).isLessThan(200);
        assertThat(server.getMillis()).isLessThan(230_000);
    }

    private static void assertCloseToFixedLimit(Handler handler) {
        assertCloseToFixedLimit(1, handler);
    }

    private static void assertCloseToFixedLimit(int attemptCount, Handler handler) {
        Server fixed = new Server();
        fixed.runJob(SharedLimit.builder().inFlight(MAX_IN_FLIGHT), INPUT_COUNT, attemptCount, handler);
        Server adaptive = new Server();
        adaptive.runJob(SharedLimit.builder().adaptive().inFlight(MAX_IN_FLIGHT), INPUT_COUNT, attemptCount, handler);
        assertThat((double) adaptive.getMillis() / fixed.getMillis()).isLessThanOrEqualTo(1.15);
    }

    private interface Handler {
        CompletableFuture<Integer> handle(Server server, int input);
    }

    private static final class Server {
        final SimulatedClock clock = new SimulatedClock();
        final Random random = new Random(1);
        int callCount;
        int acceptedCount;
        int inFlight;
        private long windowIndex;
        private int acceptedBeforeWindow;

        /** Returns the number of failed inputs. */
        long runJob(SharedLimit.Builder limit, int inputCount, int attemptCount, Handler handler) {
            var job = Strategy.pool(limit.timedBy(clock).build())
                    .retrying(attemptCount)
                    .mapOutcomes(IntStream.range(0, inputCount).boxed().toList(), input -> {
                        callCount++;
                        return handler.handle(this, input);
                    });
            clock.runUntilDone(job);
            job.join();
            return job.progress().failed();
        }

        long getMillis() {
            return clock.getNanos() / 1_000_000;
        }

        int getAcceptedCount(long currentWindowIndex) {
            if (currentWindowIndex != windowIndex) {
                windowIndex = currentWindowIndex;
                acceptedBeforeWindow = acceptedCount;
            }
            return acceptedCount - acceptedBeforeWindow;
        }

        CompletableFuture<Integer> respond(long millis) {
            acceptedCount++;
            inFlight++;
            return completeAfter(millis).thenApply(_ -> inFlight--);
        }

        CompletableFuture<Integer> throttle() {
            return failAfter(2, new ThrottledException());
        }

        CompletableFuture<Integer> throttleFor(long millis) {
            return failAfter(2, new ThrottledException(Duration.ofMillis(millis)));
        }

        CompletableFuture<Integer> fail(long millis) {
            return failAfter(millis, new IOException());
        }

        private CompletableFuture<Integer> failAfter(long millis, Exception error) {
            return completeAfter(millis).thenCompose(_ -> CompletableFuture.failedFuture(error));
        }

        private CompletableFuture<Integer> completeAfter(long millis) {
            CompletableFuture<Integer> done = new CompletableFuture<>();
            var _ = clock.schedule(() -> done.complete(0), millis, MILLISECONDS);
            return done;
        }
    }
}
