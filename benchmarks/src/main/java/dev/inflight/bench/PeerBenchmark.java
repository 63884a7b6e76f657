package dev.inflight.bench;

import static dev.inflight.suite.Sweep.over;

import dev.inflight.contender.Contender;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.workload.Ids;
import java.util.List;
import java.util.Set;
import org.openjdk.jmh.annotations.Param;

/**
 * How long do the libraries take? Expect those that refill past a slow call to tie with the pool, and the ordered
 * operators to tie with the window.
 *
 * <pre>java -jar target/benchmarks.jar PeerBenchmark -p contender=pool,reactorFlatMapSequential</pre>
 */
public class PeerBenchmark extends ContenderJob {
    /** The default preset has another operator of the same library. */
    private static final Set<String> ALTERNATIVE_FORM_IDS = Set.of("rxObservable", "rxFlatMap", "mutinyMerge");

    /** The full preset runs every peer in the registry. */
    @Param("pool")
    public String contender;

    public static BenchmarkDescriptor describe() {
        List<String> peerIds =
                Contender.listPeers().stream().map(Contender::getId).toList();
        List<String> mainPeerIds = peerIds.stream()
                .filter(id -> !ALTERNATIVE_FORM_IDS.contains(id))
                .toList();
        return createDescriptor(PeerBenchmark.class, "Time to finish")
                .withSectionIndex(1)
                .withRankingClass(StrategyBenchmark.class)
                .withValues("contender", List.of("pool"), peerIds)
                .withValidator("contender", ParameterValidator.oneOf(Ids.listAll(Contender.class)))
                .withRows(Preset.DEFAULT, over("contender", mainPeerIds))
                .withRows(
                        Preset.FULL,
                        over("contender", peerIds),
                        over("contender", "reactorFlatMapSequential")
                                .and("limit", 100)
                                .and("operations", 4000)
                                .and("distribution", "pareto"),
                        // Long enough that new stalls begin while earlier ones still hold their slots.
                        over("contender", "pool", "poolHedged", "poolHedgedCancelling")
                                .and("distribution", "stalls")
                                .and("operations", 4000));
    }
}
