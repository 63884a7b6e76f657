package dev.inflight.contender;

import com.typesafe.config.ConfigFactory;
import dev.inflight.workload.Operation;
import java.util.List;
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

    PekkoRunner(Settings settings) {
        limit = settings.limit();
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
