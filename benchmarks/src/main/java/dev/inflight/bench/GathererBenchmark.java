package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.BlockingContender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Settings;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.Preset;
import dev.inflight.workload.BlockingCall;
import dev.inflight.workload.Ids;
import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;
import org.openjdk.jmh.annotations.Param;

/**
 * How long does a stream of blocking calls take? Expect {@code toGatherer} to tie with the pool's {@code map}, and {@code
 * mapConcurrent} to be as slow as a window. {@link BlockingCostBenchmark} has their cost per element.
 *
 * <pre>java -jar target/benchmarks.jar GathererBenchmark</pre>
 */
public class GathererBenchmark extends ContenderJob {
    @Param("toGatherer")
    public String contender;

    @Override
    Runner createRunner(Settings settings) {
        return BlockingContender.openRunner(contender, settings);
    }

    @Override
    Operation createOperation(IntToLongFunction delayNanos) {
        BlockingCall sdk = new BlockingCall(delayNanos);
        probe = sdk.getProbe();
        return input -> CompletableFuture.completedFuture(sdk.call(input));
    }

    public static BenchmarkDescriptor describe() {
        return createDescriptor(GathererBenchmark.class, "Blocking calls in a stream")
                .withDescription("Each call blocks its thread for its whole delay. toGatherer has a buffer of "
                        + Settings.BUFFER_SIZE_PER_SLOT + " times the limit, the buffer of mapConcurrent is"
                        + " its limit, and map keeps all results.")
                .withSectionIndex(4)
                .withValues("contender", List.of("toGatherer", "blockingMap", "mapConcurrent"))
                .withLabels(id -> Ids.getLabel(BlockingContender.class, id))
                .withRecommended("toGatherer")
                .withReference("blockingMap")
                .withRows(Preset.SMOKE, over("operations", 100).and("contender", "toGatherer"))
                // Several times the buffer, which would otherwise never fill.
                .withRows(Preset.FULL, over("operations", 2000))
                .withRowsByName(over("operations", 2000));
    }
}
