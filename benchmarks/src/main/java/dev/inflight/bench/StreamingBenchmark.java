package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Scheduling;
import dev.inflight.contender.Settings;
import dev.inflight.contender.StreamingContender;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import dev.inflight.workload.Ids;
import java.util.List;
import org.openjdk.jmh.annotations.Param;

/**
 * What does streaming results in input order cost? Expect a buffer of one limit to be as slow as the ordered operators,
 * and one of 20 limits to tie with the pool. Neither those operators nor the pool take the parameter {@code buffer}: the
 * former hold as many results as their limit, and the latter holds all.
 *
 * <pre>java -jar target/benchmarks.jar StreamingBenchmark -p contender=forEachInOrder -p buffer=20,100,400</pre>
 */
public class StreamingBenchmark extends ContenderJob {
    /** The presets run the pool and the ordered operators too. */
    @Param("forEachInOrder")
    public String contender;

    /** The maximum number of inputs that are started and not yet delivered. */
    @Param("400")
    public int buffer;

    @Override
    Runner createRunner(Settings settings) {
        return Ids.find(StreamingContender.class, contender)
                .map(streaming -> streaming.open(limit, buffer))
                .orElseGet(() -> super.createRunner(settings));
    }

    public static BenchmarkDescriptor describe() {
        // Several times the largest buffer, which would otherwise never fill.
        Sweep longJob = over("operations", 2000);
        List<String> streamingIds = Ids.listAll(StreamingContender.class);
        List<String> orderedPeerIds = Contender.listPeers().stream()
                .filter(peer -> peer.getScheduling() == Scheduling.WINDOW)
                .map(Contender::getId)
                .toList();
        return createDescriptor(StreamingBenchmark.class, "Streaming in order")
                .withDescription("Results are delivered in input order while the job runs. The buffer is the maximum"
                        + " number of inputs that are started and not yet delivered. It applies only to forEachInOrder"
                        + " and transformInOrder: an ordered operator's buffer is its limit, and the pool keeps all"
                        + " results.")
                .withSectionIndex(6)
                .withValues("contender", streamingIds, List.of("pool"), orderedPeerIds)
                .withValidator("buffer", ParameterValidator.countUpTo(Integer.MAX_VALUE))
                .withLabels(id -> Ids.getLabel(StreamingContender.class, id))
                .withRecommended(streamingIds.toArray(String[]::new))
                .withRows(Preset.SMOKE, over("operations", 100).and("contender", streamingIds))
                .withRows(
                        Preset.FULL,
                        longJob.and(
                                "contender", "forEachInOrder", "transformInOrder", "pool", "reactorFlatMapSequential"),
                        longJob.and("contender", "forEachInOrder").and("buffer", 100))
                .withRowsByName(longJob);
    }
}
