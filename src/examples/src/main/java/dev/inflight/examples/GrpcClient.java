package dev.inflight.examples;

import dev.inflight.Blocking;
import dev.inflight.Classification;
import dev.inflight.Operations;
import dev.inflight.Outcomes;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * {@code GrpcClient HOST:PORT DEADLINE_SECONDS SERVICE…} checks the health of each service, without TLS. Any other
 * stub works like the health stub, and a server's handler can call {@link #checkServices} under its caller's deadline.
 */
class GrpcClient {
    static final Metadata.Key<String> PUSHBACK_MILLIS =
            Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);

    final SharedLimit server = SharedLimit.of(8);

    void main(String[] args) throws Exception {
        // The channel's own retries would bypass the limit.
        var channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create())
                .disableRetry()
                .build();
        var timer =
                Executors.newSingleThreadScheduledExecutor(Thread.ofVirtual().factory());
        try (var context = Context.current().withDeadlineAfter(Long.parseLong(args[1]), TimeUnit.SECONDS, timer)) {
            var outcomes =
                    context.call(() -> checkServices(channel, List.of(args).subList(2, args.length)));
            for (var outcome : outcomes.finished()) {
                if (outcome.succeeded()) {
                    IO.println(outcome.input() + " " + outcome.value().getStatus());
                }
            }
            outcomes.failures()
                    .forEach(failure -> IO.println(
                            failure.input() + " failed: " + failure.error().orElseThrow()));
            System.exit(outcomes.failures().isEmpty() ? 0 : 1);
        }
    }

    /** Returns by the current context's deadline. The services that were not checked by then are among the failures. */
    Outcomes<String, HealthCheckResponse> checkServices(Channel channel, List<String> services) {
        var stub = HealthGrpc.newBlockingStub(channel);
        Context context = Context.current();
        // The executor attaches the caller's context, from which each call takes its deadline.
        var check = Blocking.of(
                (String service) -> stub.check(
                        HealthCheckRequest.newBuilder().setService(service).build()),
                context.fixedContextExecutor(Thread::startVirtualThread));
        var job = Strategy.pool(server)
                .retrying(3)
                .mapOutcomes(services, Operations.withClassifier(check, this::classifyError));
        // The deadline ends the calls in flight. This ends the waits for a permit or a retry.
        context.addListener(_ -> job.stop(), Runnable::run);
        return job.join();
    }

    Classification classifyError(Throwable error) {
        Metadata trailers = Status.trailersFromThrowable(error);
        String pushbackMillis = trailers == null ? null : trailers.get(PUSHBACK_MILLIS);
        return switch (Status.fromThrowable(error).getCode()) {
            case RESOURCE_EXHAUSTED -> {
                if (pushbackMillis == null) {
                    yield Classification.throttled();
                }
                // A negative or malformed pushback means "do not retry".
                yield pushbackMillis.matches("\\d{1,18}")
                        ? Classification.throttled(Duration.ofMillis(Long.parseLong(pushbackMillis)))
                        : Classification.permanent();
            }
            case UNAVAILABLE -> Classification.retryable();
            // Also DEADLINE_EXCEEDED: the deadline is the caller's, and is no evidence of overload.
            default -> Classification.permanent();
        };
    }
}
