package dev.inflight.contender;

import com.typesafe.config.ConfigFactory;
import dev.inflight.workload.Operation;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;

/** Pekko Streams with its default dispatcher. The actor system outlives a job, so its start is not timed. */
class PekkoRunner implements Runner {
    private static final String CONFIGURATION = """
            pekko.daemonic = on
            pekko.loglevel = WARNING
            """;

    final ActorSystem system = ActorSystem.create("inflight", ConfigFactory.parseString(CONFIGURATION));
    final int limit;

    private PekkoRunner(int limit) {
        this.limit = limit;
    }

    static Runner openMapAsync(Settings settings) {
        return new PekkoRunner(settings.limit());
    }

    /** {@code mapAsync} drops a null result, and does not cancel the stages of a failed stream. */
    @SuppressWarnings({"NullAway", "FutureReturnValueIgnored"}) // The adapter preserves null results.
    static Runner openMapAsyncExtended(Settings settings) {
        return new PekkoRunner(settings.limit()) {
            @Override
            public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) {
                CompletableFuture<Void> jobEnded = new CompletableFuture<>();
                return Source.from(inputs)
                        .mapAsync(limit, input -> {
                            CompletableFuture<Integer> call = operation.apply(input);
                            jobEnded.thenRun(() -> call.cancel(true));
                            return call.thenApply(Optional::ofNullable);
                        })
                        .runWith(Sink.seq(), system)
                        .toCompletableFuture()
                        .whenComplete((_, _) -> jobEnded.complete(null))
                        .thenApply(results -> results.stream()
                                .map(result -> result.orElse(null))
                                .toList());
            }
        };
    }

    @Override
    public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) {
        return Source.from(inputs)
                .mapAsync(limit, operation::apply)
                .runWith(Sink.seq(), system)
                .toCompletableFuture();
    }

    @Override
    public void close() {
        system.terminate();
        system.getWhenTerminated().toCompletableFuture().join();
    }
}
