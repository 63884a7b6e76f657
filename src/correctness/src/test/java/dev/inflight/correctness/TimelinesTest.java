package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.simulation.Timeline;
import dev.inflight.workload.Delays;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class TimelinesTest {
    @ParameterizedTest(name = "{0} {1}")
    @CsvFileSource(resources = "/timelines.tsv", delimiter = '\t', numLinesToSkip = 1)
    void everyStartTimeMatches(
            String scenario, String strategy, int limit, long makespan, String delays, String starts) {
        Timeline timeline = Timeline.of(
                Contender.find(strategy).orElseThrow(), Delays.ofMillis(parseNumbers(delays)), limit, Duration.ZERO);

        assertThat(timeline.calls().stream()
                        .mapToDouble(call -> call.startNanos() / 1e6)
                        .toArray())
                .as(scenario)
                .containsExactly(parseNumbers(starts));
        assertThat(timeline.makespanNanos()).isEqualTo(makespan * 1_000_000);
    }

    @Test
    void theBuiltInReferenceScenarioTakesThePublishedTimes() {
        assertThat(Timeline.ofPlainStrategies(Timeline.REFERENCE, Timeline.REFERENCE_LIMIT))
                .extracting(timeline -> timeline.makespanNanos() / 1e9)
                .containsExactly(142.0, 9.0, 9.0, 40.0, 39.0, 33.0, 32.0);
    }

    private static double[] parseNumbers(String commaSeparated) {
        return Arrays.stream(commaSeparated.split(","))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }
}
