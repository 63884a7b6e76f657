package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import java.util.List;

/** What the user of an ordered operator gains from a pool, and the smallest change that gets it. */
final class MigrationAdvice {
    static final String TITLE = "If you use an ordered operator";

    private MigrationAdvice() {}

    /** Returns no blocks unless a window ran beside the pool. */
    static List<Block> createBlocks(List<Scenario> scenarios) {
        // The window's column stands for the operators in the scenarios that they did not run in.
        Block.Table gains = PoolRatioTable.createTable(
                scenarios, List.of(Contender.WINDOW, Contender.REACTOR_FLAT_MAP_SEQUENTIAL, Contender.MAP_CONCURRENT));
        if (gains.rows().isEmpty()) {
            return List.of();
        }
        return List.of(
                new Block.Paragraph("An ordered operator emits results in input order, and schedules like the window."
                        + " Each cell is its time divided by the pool's. That grows with the number of calls per"
                        + " slot, because even a pool needs as long as its slowest call, which dominates a short job."),
                gains,
                new Block.Paragraph("The smallest change that gives a pool:"),
                new Block.Bullets(Contender.listPeers().stream()
                        .flatMap(peer ->
                                peer.findMigrationAdvice().map(advice -> peer.getLabel() + ": " + advice).stream())
                        .toList()));
    }
}
