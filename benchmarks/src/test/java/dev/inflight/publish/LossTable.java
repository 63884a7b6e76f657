package dev.inflight.publish;

import dev.inflight.bench.GathererBenchmark;
import dev.inflight.bench.OverheadBenchmark;
import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.rank.Rankings;
import dev.inflight.view.Estimate;
import dev.inflight.view.Ordering;
import dev.inflight.view.ResultRow;
import dev.inflight.view.Scenario;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares each contender that inflight recommends with the fastest peer, in the scenario where it does worst. */
final class LossTable {
    private record Pair(ResultRow ours, ResultRow peer) {
        Ordering getOrdering() {
            return ours.compareWith(peer);
        }

        Estimate getRatio() {
            return ours.getTime().divideBy(peer.getTime());
        }

        String getTitle() {
            return ours.getDescriptor().getTitle();
        }

        /** Names only the parameters that distinguish the benchmark's scenarios among {@code pairs}. */
        List<String> formatCells(List<Pair> pairs) {
            String conditions = ours.formatConditions(name -> pairs.stream()
                    .anyMatch(pair -> pair.getTitle().equals(getTitle())
                            && !pair.ours.getParam(name).equals(ours.getParam(name))));
            return List.of(
                    getTitle() + (conditions.isEmpty() ? "" : ": " + conditions.replaceAll(" \\(.*?\\)", "")),
                    ours.getLabel(),
                    peer.getLabel(),
                    getRatio().format("×"),
                    getOrdering().name().toLowerCase(Locale.ROOT));
        }
    }

    private LossTable() {}

    /** Returns the losses and the undecided pairs as a table, and the ties as a sentence. */
    static List<Block> createBlocks(List<Scenario> scenarios) {
        Comparator<Pair> worstLast = Comparator.comparing(Pair::getOrdering)
                .thenComparingDouble(pair -> pair.getRatio().value());
        List<Pair> allPairs = scenarios.stream().flatMap(LossTable::findPairs).toList();
        List<Pair> worstPairs =
                Rankings.groupBy(
                                allPairs,
                                pair -> List.of(pair.getTitle(), pair.ours().getContenderId()))
                        .values()
                        .stream()
                        .map(pairs -> pairs.stream().max(worstLast).orElseThrow())
                        .toList();
        List<List<String>> lines = worstPairs.stream()
                .filter(pair -> pair.getOrdering() == Ordering.SLOWER || pair.getOrdering() == Ordering.UNDECIDED)
                .map(pair -> pair.formatCells(allPairs))
                .toList();
        String ties = worstPairs.stream()
                .filter(pair -> pair.getOrdering() == Ordering.TIED)
                .map(Pair::getTitle)
                .distinct()
                .collect(Collectors.joining("; "));
        List<Block> blocks = new ArrayList<>();
        blocks.add(
                lines.isEmpty()
                        ? new Block.Paragraph("In this run, each is faster than every peer or tied with it.")
                        : new Block.Table(
                                List.of("benchmark", "inflight", "fastest peer", "time over peer", "verdict"), lines));
        if (!ties.isEmpty()) {
            blocks.add(new Block.Paragraph("A peer ties in: " + ties + "."));
        }
        return blocks;
    }

    private static Stream<Pair> findPairs(Scenario scenario) {
        return scenario.rows().stream()
                .filter(LossTable::isPeer)
                .limit(1)
                .flatMap(peer -> scenario.rows().stream()
                        .filter(row -> scenario.descriptor().isRecommended(row.getContenderId()))
                        .map(ours -> new Pair(ours, peer)));
    }

    /** Two benchmarks have rows of ours that are neither recommended nor in the registry. */
    private static boolean isPeer(ResultRow row) {
        return row.benchmarkCase()
                .findContender()
                .map(Contender::isPeer)
                .orElse(!row.getDescriptor().isRecommended(row.getContenderId())
                        && !row.getDescriptor().describes(OverheadBenchmark.class)
                        && !row.getDescriptor().describes(GathererBenchmark.class));
    }
}
