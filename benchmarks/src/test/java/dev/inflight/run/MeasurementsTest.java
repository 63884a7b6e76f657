package dev.inflight.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.result.Metric;
import dev.inflight.run.Measurements.Fork;
import dev.inflight.suite.Preset;
import dev.inflight.view.Estimate;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MeasurementsTest {
    private static final double QUIET_NANOS = 8000;
    private static final double SLOW_NANOS = 16_000;

    private final DurationEstimate timedRow =
            createFirstPass("StrategyBenchmark.pool$").rows().getLast();
    private final DurationEstimate costRow =
            createFirstPass("bench.Overhead").rows().getFirst();
    private final Measurements measurements = new Measurements(List.of(timedRow, costRow));

    @Test
    void discardsByTheCalibrationAndNeverByTheScore() {
        addForks(timedRow, QUIET_NANOS, 100, 900, 100);
        addForks(timedRow, SLOW_NANOS, 1);

        assertThat(measurements.selectForks(timedRow)).extracting(Fork::score).containsExactly(100.0, 900.0, 100.0);
    }

    @Test
    void keepsTheScheduledForksHoweverSlowTheirCalibration() {
        addForks(timedRow, QUIET_NANOS, 100, 100, 100);
        addForks(costRow, SLOW_NANOS + 1, 5);
        addForks(costRow, SLOW_NANOS, 1, 2, 3);
        assertThat(measurements.selectForks(costRow)).hasSize(costRow.forkCount());

        addForks(costRow, QUIET_NANOS, 4);
        assertThat(measurements.selectForks(costRow)).extracting(Fork::score).containsExactly(1.0, 2.0, 3.0, 4.0);
    }

    @Test
    void repeatsACostRowsSlowForksEvenIfTheyAgree() {
        addForks(timedRow, QUIET_NANOS, 100, 101, 102);
        addForks(costRow, SLOW_NANOS, 200, 200, 200, 200);
        assertThat(measurements.findNextRow(1)).contains(costRow);

        addForks(costRow, QUIET_NANOS, 100, 100, 100, 100);
        assertThat(measurements.findNextRow(1)).contains(timedRow);
    }

    @Test
    void startsNoForkThatWouldOutlastTheBudget() {
        addForks(timedRow, QUIET_NANOS, 100, 900);

        assertThat(measurements.findNextRow(0.9)).isEmpty();
    }

    /**
     * The host alternates between quiet periods and periods at half speed, of 90 s and 30 s on average. Its state at the start
     * and the end of a fork gives the calibration, and its state at a random time between them the score.
     */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aNoisyHostLeavesAtMostThreePercentOfTheFullPresetWide(int seed) {
        ForkSchedule schedule = createFirstPass();
        NoisyHost host = new NoisyHost(new Random(seed));
        Measurements run = new Measurements(schedule.rows());
        schedule.getForks().forEach(fork -> run.addFork(fork.estimate(), host.runFork(fork.estimate())));
        long wideCountBefore = countWideRows(run, schedule);
        double budgetSeconds = 1.6 * schedule.getTotalSeconds();

        for (Optional<DurationEstimate> row = run.findNextRow(budgetSeconds - host.seconds);
                row.isPresent();
                row = run.findNextRow(budgetSeconds - host.seconds)) {
            run.addFork(row.get(), host.runFork(row.get()));
        }

        assertThat(host.seconds).isLessThanOrEqualTo(budgetSeconds);
        assertThat((double) wideCountBefore)
                .isGreaterThan(0.03 * schedule.rows().size());
        assertThat((double) countWideRows(run, schedule))
                .isLessThanOrEqualTo(0.03 * schedule.rows().size());
    }

    private static long countWideRows(Measurements run, ForkSchedule schedule) {
        return schedule.rows().stream()
                .map(row -> run.selectForks(row).stream().map(Fork::score).toList())
                .map(scores -> new Metric(
                        scores.stream().mapToDouble(score -> score).average().orElseThrow(), "", scores))
                .filter(metric -> Estimate.of(metric).isWide())
                .count();
    }

    private void addForks(DurationEstimate row, double calibrationNanos, double... scores) {
        for (double score : scores) {
            measurements.addFork(row, new Fork(null, score, calibrationNanos, 1));
        }
    }

    private static ForkSchedule createFirstPass(String... arguments) {
        return ForkSchedule.of(Selection.parse(Preset.FULL, List.of(arguments)), new Shard(1, 1))
                .toFirstPass();
    }

    private static final class NoisyHost {
        private final Random random;
        private double seconds;
        private double nextChangeSeconds;
        private boolean isSlow = true;

        NoisyHost(Random random) {
            this.random = random;
        }

        Fork runFork(DurationEstimate row) {
            double measuredSeconds = random.nextDouble(row.forkSeconds());
            double slowdownBefore = advanceClock(0);
            double slowdown = advanceClock(measuredSeconds);
            double slowdownAfter = advanceClock(row.forkSeconds() - measuredSeconds);
            double score = row.row().descriptor().isPerOperation()
                    ? slowdown * random.nextGaussian(100, 6)
                    : random.nextGaussian(100, 0.4 * slowdown);
            return new Fork(null, score, QUIET_NANOS * (slowdownBefore + slowdownAfter) / 2, row.forkSeconds());
        }

        /** Returns the slowdown at the new time. */
        private double advanceClock(double elapsedSeconds) {
            seconds += elapsedSeconds;
            while (nextChangeSeconds <= seconds) {
                isSlow = !isSlow;
                nextChangeSeconds += (isSlow ? 30 : 90) * random.nextExponential();
            }
            return isSlow ? 2 : 1;
        }
    }
}
