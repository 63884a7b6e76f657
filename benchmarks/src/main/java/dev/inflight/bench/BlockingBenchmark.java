package dev.inflight.bench;

import dev.inflight.Blocking;
import dev.inflight.contender.Trait;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.BlockingCall;
import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import org.openjdk.jmh.annotations.Param;

/**
 * How long does a job take when each call blocks its thread, as in most SDKs? Expect the pool with {@code Blocking.of}
 * to tie with the thread pool and with virtual threads, and {@code mapConcurrent} to be as slow as a window.
 *
 * <pre>java -jar target/benchmarks.jar BlockingBenchmark</pre>
 */
public class BlockingBenchmark extends ContenderJob {
    static final List<String> PEER_IDS = List.of(
            "threadPool",
            "virtualThreads",
            "mugParallelizer",
            "structuredTaskScope",
            "mapConcurrent",
            "parallelCollectors");

    @Param("pool")
    public String contender;

    /** A peer with threads of its own calls the operation on them, so the call blocks that thread. */
    @Override
    Operation createOperation(IntToLongFunction delayNanos) {
        BlockingCall sdk = new BlockingCall(delayNanos);
        probe = sdk.getProbe();
        if (subject.has(Trait.NON_BLOCKING)) {
            Function<Integer, CompletableFuture<Integer>> asynchronousCall = Blocking.of(sdk::call);
            return asynchronousCall::apply;
        }
        return input -> CompletableFuture.completedFuture(sdk.call(input));
    }

    public static BenchmarkDescriptor describe() {
        return createDescriptor(BlockingBenchmark.class, "Blocking calls")
                .withDescription("Each call blocks its thread for its whole delay, as a blocking SDK does. The pool"
                        + " runs it through Blocking.of, and the peers run it on their own threads.")
                .withSectionIndex(4)
                .withValues("contender", List.of("pool"), PEER_IDS)
                .withRows(
                        Preset.FULL,
                        Sweep.over(
                                "contender",
                                "pool",
                                "threadPool",
                                "virtualThreads",
                                "mugParallelizer",
                                "structuredTaskScope"));
    }
}
