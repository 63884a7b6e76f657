package dev.inflight.view;

import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Names the rows that are unreliable: varying load widens intervals, and steady load delays the timer. */
public final class NoiseWarning {
    /** On an idle machine the pool is within 3% of its ideal. */
    private static final double MAX_POOL_OVER_IDEAL = 1.2;

    /** In a shorter job, the timer's own latency is a large part of the time. */
    private static final double MIN_IDEAL_MILLIS = 80;

    private NoiseWarning() {}

    /** Returns the warning that heads a report, which only the strategies' and peers' times can cause. */
    static Optional<Block> findRunWarning(SuiteResults suite) {
        return findWideRows(suite.getStrategyRankings())
                .or(() -> findLatePool(suite))
                .map(finding -> new Block.Callout(
                        Block.Tone.DOUBTFUL,
                        "Noisy run: " + finding + ". Rerun on an idle machine, or with --budget."));
    }

    /** Returns a note on the rows of {@code scenarios} that are too wide to quote. */
    public static Optional<Block> findNote(List<Scenario> scenarios) {
        return findWideRows(scenarios).map(finding -> new Block.Paragraph("Do not quote these rows: " + finding + "."));
    }

    private static Optional<String> findWideRows(List<Scenario> scenarios) {
        String names = scenarios.stream()
                .filter(scenario -> scenario.rows().stream().anyMatch(ResultRow::isWide))
                .map(scenario -> scenario.rows().stream()
                        .filter(ResultRow::isWide)
                        .map(ResultRow::getLabel)
                        .collect(Collectors.joining("; ", "", " (" + scenario.formatConditions() + ")")))
                .collect(Collectors.joining(" and "));
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of("the 95% interval exceeds ±" + Estimate.MAX_MARGIN_PERCENT + "% for " + names);
    }

    private static Optional<String> findLatePool(SuiteResults suite) {
        return suite.getStrategyRankings().stream()
                .filter(scenario -> scenario.getIdealMillis() >= MIN_IDEAL_MILLIS)
                .flatMap(scenario -> scenario.findRow(Contender.POOL.getId()).stream())
                .map(pool -> pool.getMetric(TimedJob.TIME_OVER_IDEAL))
                .filter(overIdeal -> overIdeal.value() > MAX_POOL_OVER_IDEAL)
                .findFirst()
                .map(overIdeal -> "the pool took " + overIdeal.formatValue() + "× its ideal time");
    }
}
