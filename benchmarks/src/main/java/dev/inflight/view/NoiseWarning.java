package dev.inflight.view;

import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import java.util.List;
import java.util.Optional;

/** Detects a run whose rankings are unreliable: varying load widens intervals, and steady load delays the timer. */
public final class NoiseWarning {
    /** The widest interval at which a ratio is worth quoting. */
    public static final double MAX_RELATIVE_MARGIN = 0.2;

    private static final double MAX_NOISY_ROW_FRACTION = 0.1;

    /** One row with an interval that includes 0 is enough for a warning. */
    private static final double EXTREME_RELATIVE_MARGIN = 1;

    /** On an idle machine the pool is within 3% of its ideal. */
    private static final double MAX_POOL_OVER_IDEAL = 1.2;

    /** In a shorter job, the timer's own latency is a large part of the time. */
    private static final double MIN_IDEAL_MILLIS = 80;

    private NoiseWarning() {}

    public static Optional<Block> findWarning(SuiteResults suite) {
        return findWideIntervals(suite)
                .or(() -> findLatePool(suite))
                .map(finding -> new Block.Callout(
                        Block.Tone.DOUBTFUL, "Noisy run: " + finding + ". Rerun on an idle machine."));
    }

    private static Optional<String> findWideIntervals(SuiteResults suite) {
        List<Double> margins = suite.scenarios().stream()
                .flatMap(scenario -> scenario.rows().stream())
                .map(ResultRow::getRelativeMargin)
                .filter(Double::isFinite)
                .sorted()
                .toList();
        long noisyCount =
                margins.stream().filter(margin -> margin > MAX_RELATIVE_MARGIN).count();
        if (noisyCount == 0
                || (noisyCount <= MAX_NOISY_ROW_FRACTION * margins.size()
                        && margins.getLast() < EXTREME_RELATIVE_MARGIN)) {
            return Optional.empty();
        }
        return Optional.of("the 95%% interval exceeds ±%s%% in %d of %d rows, and reaches ±%s%%"
                .formatted(
                        Numbers.formatInteger(100 * MAX_RELATIVE_MARGIN),
                        noisyCount,
                        margins.size(),
                        Numbers.formatInteger(100 * margins.getLast())));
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
