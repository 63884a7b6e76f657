package dev.inflight.view;

import dev.inflight.bench.StrategyBenchmark;
import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.suite.BenchmarkDescriptor;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Rows that are ranked against each other.
 *
 * @param rows sorted by time, fastest first
 */
public record Scenario(BenchmarkDescriptor descriptor, List<ResultRow> rows) {
    static Scenario of(List<ResultRow> rows) {
        return new Scenario(
                rows.getFirst().getDescriptor().getRankingDescriptor(),
                rows.stream()
                        .sorted(Comparator.comparingDouble(ResultRow::getNanos))
                        .toList());
    }

    /** Returns whether it times the strategies and peers on the fake operation. */
    public boolean isStrategyRanking() {
        return descriptor.describes(StrategyBenchmark.class);
    }

    public String getParam(String name) {
        return rows.getFirst().getParam(name);
    }

    public double getCountParam(String name) {
        return rows.getFirst().getCountParam(name);
    }

    /** Returns NaN if the benchmark records no ideal time. */
    public double getIdealMillis() {
        return rows.getFirst().getMetric(TimedJob.IDEAL_TIME).value();
    }

    /** If two benchmark classes ran the contender, returns the row of the first in section order. */
    public Optional<ResultRow> findRow(String contenderId) {
        return rows.stream()
                .filter(row -> row.getContenderId().equals(contenderId))
                .min(Comparator.comparing(ResultRow::getDescriptor, BenchmarkDescriptor.SECTION_ORDER));
    }

    /** Returns empty unless both the contender and the pool ran. */
    public Optional<Estimate> findRatioToPool(String contenderId) {
        return findRow(Contender.POOL.getId())
                .flatMap(pool -> findRow(contenderId).map(row -> row.getTime().divideBy(pool.getTime())));
    }

    public String formatConditions() {
        return rows.getFirst().formatConditions(_ -> true);
    }
}
