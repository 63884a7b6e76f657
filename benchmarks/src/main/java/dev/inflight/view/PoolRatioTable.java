package dev.inflight.view;

import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Ids;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Each strategy's time divided by the pool's, with a line for each scenario. */
public final class PoolRatioTable {
    public static final List<Contender> LIMITED_STRATEGIES =
            List.of(Contender.CHAIN, Contender.WINDOW, Contender.BATCHES);

    public static final List<Contender> STRATEGIES_WITH_PREREQUISITES = Contender.listStrategies().stream()
            .filter(Contender::hasPrerequisite)
            .toList();

    private PoolRatioTable() {}

    /** Omits the scenarios in which none of {@code contenders} ran beside the pool. */
    public static Block.Table createTable(List<Scenario> scenarios, List<Contender> contenders) {
        List<String> header = new ArrayList<>(List.of("delays", "p50, p99 ms", "limit", "calls"));
        contenders.forEach(contender -> header.add(contender.getLabel()));
        List<List<String>> lines = scenarios.stream()
                .filter(scenario -> contenders.stream()
                        .anyMatch(contender ->
                                scenario.findRatioToPool(contender.getId()).isPresent()))
                .sorted(Comparator.comparingDouble((Scenario scenario) -> scenario.getCountParam("limit"))
                        .thenComparingDouble(scenario -> scenario.getCountParam("operations"))
                        .thenComparingInt(scenario -> Distribution.getIds().indexOf(scenario.getParam("distribution"))))
                .map(scenario -> formatLine(scenario, contenders))
                .toList();
        return new Block.Table(header, lines);
    }

    private static List<String> formatLine(Scenario scenario, List<Contender> contenders) {
        String distribution = scenario.getParam("distribution");
        return Stream.concat(
                        Stream.of(
                                distribution + scenario.rows().getFirst().formatJmhSettings(),
                                formatPercentiles(distribution),
                                Numbers.formatInteger(scenario.getCountParam("limit")),
                                Numbers.formatInteger(scenario.getCountParam("operations"))),
                        contenders.stream()
                                .map(contender -> scenario.findRatioToPool(contender.getId())
                                        .map(ratio -> ratio.format("×"))
                                        .orElse("")))
                .toList();
    }

    /** A user's latency file is not available when the report is rendered. */
    private static String formatPercentiles(String distribution) {
        if (!Distribution.getIds().contains(distribution)) {
            return "";
        }
        var latency = Ids.get(Distribution.class, distribution).getLatency();
        return Numbers.formatInteger(latency.getMillisAt(0.5)) + ", "
                + Numbers.formatInteger(latency.getMillisAt(0.99));
    }
}
