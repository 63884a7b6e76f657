package dev.inflight.view;

import dev.inflight.rank.Rankings;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Row;
import dev.inflight.suite.BenchmarkDescriptor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A result file, split into this suite's scenarios and all other rows.
 *
 * @param scenarios in section order, and within a section the largest first
 */
public record SuiteResults(JmhResults results, List<Scenario> scenarios, List<Row> otherRows) {
    public static SuiteResults of(JmhResults results) {
        List<ResultRow> rows = new ArrayList<>();
        List<Row> otherRows = new ArrayList<>();
        results.rows().forEach(row -> ResultRow.of(row).ifPresentOrElse(rows::add, () -> otherRows.add(row)));
        List<Scenario> scenarios =
                Rankings.groupBy(rows, row -> row.benchmarkCase().getScenarioKey() + row.formatJmhSettings())
                        .values()
                        .stream()
                        .map(Scenario::of)
                        .sorted(Comparator.comparing(Scenario::descriptor, BenchmarkDescriptor.SECTION_ORDER)
                                .thenComparingInt(scenario -> -scenario.rows().size()))
                        .toList();
        return new SuiteResults(results, scenarios, otherRows);
    }

    public List<Scenario> getStrategyRankings() {
        return scenarios.stream().filter(Scenario::isStrategyRanking).toList();
    }
}
