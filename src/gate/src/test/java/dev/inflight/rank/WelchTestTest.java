package dev.inflight.rank;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WelchTestTest {
    private static final int TRIAL_COUNT = 2000;

    private final SplittableRandom random = new SplittableRandom(1);

    @ParameterizedTest
    @CsvSource({"2, 0.05, 0.06", "3, 0.05, 0.06", "5, 0.2, 0.07", "2, 0.5, 0.12"})
    void equalRowsRarelyHaveAWinner(int forkCount, double otherDeviation, double maxErrorRate) {
        int winnerCount = 0;
        for (int trial = 0; trial < TRIAL_COUNT; trial++) {
            Row first = sampleForks(forkCount, 0, 0.05);
            Row second = sampleForks(forkCount, 0, otherDeviation);
            winnerCount += WelchTest.isFaster(first, second) || WelchTest.isFaster(second, first) ? 1 : 0;
        }
        assertThat((double) winnerCount / TRIAL_COUNT).isLessThan(maxErrorRate);
    }

    @ParameterizedTest
    @CsvSource({"18, 0.05, 0.05, 0.05", "5, 0.2, 0.1, 0.05", "4, 0.9, 0.05, 0.4"})
    void aDifferenceIsUsuallyProvenWithEnoughForks(
            int forkCount, double logRatio, double deviation, double otherDeviation) {
        int provenCount = 0;
        for (int trial = 0; trial < TRIAL_COUNT; trial++) {
            Row slower = sampleForks(forkCount, logRatio, otherDeviation);
            provenCount += WelchTest.isFaster(sampleForks(forkCount, 0, deviation), slower) ? 1 : 0;
        }
        assertThat((double) provenCount / TRIAL_COUNT).isBetween(0.75, 0.97);
    }

    private Row sampleForks(int forkCount, double logMean, double logDeviation) {
        List<Double> forks = Stream.generate(() -> Math.exp(random.nextGaussian(logMean, logDeviation)))
                .limit(forkCount)
                .toList();
        Metric metric = new Metric(Math.exp(logMean), "ns/op", forks);
        return new Row(new Key("a.B.c", "avgt", 1, new TreeMap<>()), metric, Map.of(), Map.of(), null);
    }
}
