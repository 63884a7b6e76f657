package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Scheduling;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What the user of an ordered operator gains from a pool, and the smallest change that gets it. */
public final class MigrationAdvice {
    static final String TITLE = "If you use an ordered operator";

    private static final List<Contender> ORDERED_PEERS = Contender.listPeers().stream()
            .filter(peer -> peer.findMigrationAdvice().isPresent())
            .toList();

    private MigrationAdvice() {}

    /** Returns no blocks unless a window ran beside the pool. */
    static List<Block> createBlocks(List<Scenario> scenarios) {
        Block.Table gains = createGainTable(scenarios);
        if (gains.rows().isEmpty()) {
            return List.of();
        }
        return List.of(
                new Block.Paragraph("An ordered operator emits results in input order, and schedules like the window."
                        + " The gain is its time divided by the pool's. The gain grows with the number of calls per"
                        + " slot, because even a pool needs as long as its slowest call, which dominates a short job."),
                gains,
                new Block.Paragraph("The smallest change that gives a pool:"),
                new Block.Bullets(ORDERED_PEERS.stream()
                        .map(peer -> peer.getLabel() + ": "
                                + peer.findMigrationAdvice().orElseThrow())
                        .toList()));
    }

    public static Block.Table createGainTable(List<Scenario> scenarios) {
        List<List<String>> lines = new ArrayList<>();
        scenarios.stream()
                .sorted(Comparator.comparing((Scenario scenario) -> scenario.getParam("distribution"))
                        .thenComparingDouble(scenario -> scenario.getCountParam("limit"))
                        .thenComparingDouble(scenario -> scenario.getCountParam("operations")))
                .forEach(scenario -> scenario.findRow(Contender.POOL.getId())
                        .ifPresent(pool ->
                                findOrderedRow(scenario).ifPresent(ordered -> lines.add(formatGain(ordered, pool)))));
        return new Block.Table(List.of("delays", "limit", "calls", "ordered", "pool", "gain", "measured on"), lines);
    }

    private static Optional<ResultRow> findOrderedRow(Scenario scenario) {
        return ORDERED_PEERS.stream()
                .flatMap(peer -> scenario.findRow(peer.getId()).stream())
                .findFirst()
                .or(() -> scenario.rows().stream()
                        .filter(row -> row.hasScheduling(Scheduling.WINDOW))
                        .findFirst());
    }

    private static List<String> formatGain(ResultRow ordered, ResultRow pool) {
        return List.of(
                pool.getParam("distribution") + pool.formatJmhSettings(),
                Numbers.formatInteger(pool.getCountParam("limit")),
                Numbers.formatInteger(pool.getCountParam("operations")),
                ordered.formatScore(),
                pool.formatScore(),
                ordered.getTime().divideBy(pool.getTime()).format("×")
                        + (ordered.compareWith(pool) == Ordering.TIED ? " (tie)" : ""),
                ordered.getLabel());
    }
}
