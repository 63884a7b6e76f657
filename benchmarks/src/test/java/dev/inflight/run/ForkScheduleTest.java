package dev.inflight.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.run.ForkSchedule.ScheduledFork;
import dev.inflight.suite.Preset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForkScheduleTest {
    @Test
    void spreadsEachRowsForksEvenlyOverTheRun() {
        ForkSchedule schedule = createSchedule(Preset.DEFAULT);
        Map<DurationEstimate, Double> lastStartSeconds = new HashMap<>();
        double nowSeconds = 0;
        for (ScheduledFork fork : schedule.getForks()) {
            Double previousSeconds = lastStartSeconds.put(fork.estimate(), nowSeconds);
            assertThat(previousSeconds == null).isEqualTo(fork.forkIndex() == 0);
            if (previousSeconds != null) {
                assertThat((nowSeconds - previousSeconds) / schedule.getTotalSeconds())
                        .isCloseTo(1.0 / fork.estimate().forkCount(), within(0.05));
            }
            nowSeconds += fork.estimate().forkSeconds();
        }
        assertThat(nowSeconds).isCloseTo(schedule.getTotalSeconds(), within(1e-6));
        assertThat(schedule.rows().stream().map(DurationEstimate::forkCount).distinct())
                .hasSizeGreaterThan(1);
    }

    @Test
    void runsARowWithoutForksOnce() {
        assertThat(createSchedule(Preset.DEFAULT, "StrategyBenchmark.pool$", "-f", "0")
                        .getForks())
                .hasSize(1);
    }

    @Test
    void reportsSkippedRowsOncePerReason() {
        ForkSchedule schedule =
                createSchedule(Preset.DEFAULT, "bench.Overhead", "-p", "contender=threadPool", "-p", "limit=5,20");
        assertThat(schedule.skipped()).containsOnlyKeys("threadPool in OverheadBenchmark with completion=later");
        assertThat(schedule.rows()).hasSize(4);
    }

    /** By the schedule's own estimate, so that a new benchmark cannot lengthen a preset unnoticed. */
    @ParameterizedTest
    @CsvSource({"SMOKE, 3", "DEFAULT, 4.5", "FULL, 40"})
    void keepsEachPresetWithinItsDuration(Preset preset, double maxMinutes) {
        assertThat(createSchedule(preset).getTotalSeconds() / 60).isBetween(maxMinutes / 4, maxMinutes);
    }

    private static ForkSchedule createSchedule(Preset preset, String... arguments) {
        return ForkSchedule.of(Selection.parse(preset, List.of(arguments)), new Shard(1, 1));
    }
}
