package dev.inflight.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Outcome;
import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GrpcClientIT {
    private static final int LIMIT = 8;

    private final CallCounter counter = new CallCounter();
    private final Map<String, Integer> attemptCounts = new ConcurrentHashMap<>();
    private final List<Optional<Deadline>> deadlines = new CopyOnWriteArrayList<>();

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @AutoClose("shutdownNow")
    private final Server server = NettyServerBuilder.forAddress(
                    new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
            .addService(new HealthGrpc.HealthImplBase() {
                @Override
                public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> response) {
                    checkService(request.getService(), response);
                }
            })
            .build()
            .start();

    GrpcClientIT() throws IOException {}

    @Test
    void everyKnownServiceIsCheckedDespiteResourceExhausted(@TempDir Path directory) throws Exception {
        List<String> services = new ArrayList<>(createNames("healthy", 200));
        services.addAll(20, List.of("throttled", "pushback", "unavailable"));
        List<String> arguments =
                new ArrayList<>(List.of("127.0.0.1:" + server.getPort(), "100", "unknown", "no-retry"));
        arguments.addAll(services);

        try (var process = new ExampleProcess(directory, Map.of(), GrpcClient.class, arguments)) {
            process.assertExitCode(1);
            assertThat(process.readOutput().lines().filter(line -> line.endsWith(" SERVING")))
                    .isEqualTo(services.stream()
                            .map(service -> service + " SERVING")
                            .toList());
            assertThat(process.readOutput()).contains("unknown failed: ", "no-retry failed: ");
        }

        assertThat(attemptCounts)
                .containsAllEntriesOf(
                        Map.of("unknown", 1, "no-retry", 1, "throttled", 5, "pushback", 5, "unavailable", 2));
        assertThat(counter.getPeak()).isBetween(2, LIMIT);
        assertThat(deadlines).allMatch(Optional::isPresent);
    }

    @Test
    void theCallersDeadlineEndsEveryCallAndLeavesTheLimitUsable() throws Exception {
        var channel = Grpc.newChannelBuilder("127.0.0.1:" + server.getPort(), InsecureChannelCredentials.create())
                .build();
        var client = new GrpcClient();
        List<String> services = createNames("stalled", 100);
        // Connects, so that the deadline is not spent on that.
        assertThat(client.checkServices(channel, List.of("healthy")).failures()).isEmpty();

        try (var context = Context.current().withDeadlineAfter(3, TimeUnit.SECONDS, timer)) {
            var outcomes = context.call(() -> client.checkServices(channel, services));

            assertThat(outcomes.failures()).map(Outcome::input).isEqualTo(services);
            Await.waitUntil("the server has seen every cancellation", () -> counter.getInFlight() == 0);
            assertThat(counter.getCallCount()).isEqualTo(1 + LIMIT);
            assertThat(deadlines.subList(1, deadlines.size())).allMatch(Optional::isPresent);
            assertThat(client.server.getStats().pausedUntil()).isEmpty();
            assertThat(client.checkServices(channel, createNames("healthy", 20)).failures())
                    .isEmpty();
        } finally {
            channel.shutdownNow();
        }
    }

    private void checkService(String service, StreamObserver<HealthCheckResponse> response) {
        int attempt = attemptCounts.merge(service, 1, Integer::sum);
        deadlines.add(Optional.ofNullable(Context.current().getDeadline()));
        counter.recordStart();
        if (service.startsWith("stalled")) {
            Context.current().addListener(_ -> counter.recordEnd(), Runnable::run);
            return;
        }
        // The throttles outnumber the example's attempts.
        Throwable error = switch (service) {
            case "unknown" -> Status.NOT_FOUND.asException();
            case "no-retry" -> createPushback("-1");
            case "pushback" -> attempt <= 4 ? createPushback("50") : null;
            case "throttled" -> attempt <= 4 ? Status.RESOURCE_EXHAUSTED.asException() : null;
            case "unavailable" -> attempt == 1 ? Status.UNAVAILABLE.asException() : null;
            default -> null;
        };
        Runnable sendResponse = () -> {
            counter.recordEnd();
            if (error != null) {
                response.onError(error);
            } else {
                response.onNext(HealthCheckResponse.newBuilder()
                        .setStatus(HealthCheckResponse.ServingStatus.SERVING)
                        .build());
                response.onCompleted();
            }
        };
        var _ = timer.schedule(sendResponse, 20, TimeUnit.MILLISECONDS);
    }

    private static Throwable createPushback(String millis) {
        Metadata trailers = new Metadata();
        trailers.put(Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER), millis);
        return Status.RESOURCE_EXHAUSTED.asException(trailers);
    }

    private static List<String> createNames(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(index -> prefix + index).toList();
    }
}
