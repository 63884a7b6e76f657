package dev.inflight.publish;

import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.view.ResultRow;
import dev.inflight.view.Scenario;
import java.util.List;
import java.util.Optional;

/** Every published scenario in which a peer is significantly faster than each contender that inflight recommends. */
final class LossTable {
    private LossTable() {}

    static Block createTable(List<Scenario> scenarios) {
        List<List<String>> lines = scenarios.stream()
                .flatMap(scenario -> findLoss(scenario).stream())
                .toList();
        return lines.isEmpty()
                ? new Block.Paragraph("In this run, no peer is significantly faster than what inflight recommends.")
                : new Block.Table(List.of("benchmark", "scenario", "fastest peer", "our time over its"), lines);
    }

    private static Optional<List<String>> findLoss(Scenario scenario) {
        Optional<ResultRow> fastestPeer =
                scenario.rows().stream().filter(LossTable::isPeer).findFirst();
        return scenario.rows().stream()
                .filter(row -> scenario.descriptor().isRecommended(row.getContenderId()))
                .findFirst()
                .flatMap(ours -> fastestPeer
                        .filter(ours::isSignificantlySlowerThan)
                        .map(peer -> List.of(
                                scenario.descriptor().getTitle(),
                                scenario.formatConditions(),
                                peer.getLabel(),
                                ours.getTime().divideBy(peer.getTime()).format("×"))));
    }

    private static boolean isPeer(ResultRow row) {
        return row.getDescriptor().usesContenderRegistry()
                ? row.matchesContender(Contender::isPeer)
                : !row.getDescriptor().isRecommended(row.getContenderId());
    }
}
