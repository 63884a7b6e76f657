package dev.inflight.jmh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.inflight.result.JmhResults;
import dev.inflight.result.RunRecord;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CpuCalibrationTest {
    @Test
    void recordsTheGeometricMean() {
        double[] samples = IntStream.range(0, 30)
                .mapToDouble(index -> index % 2 == 0 ? 100 : 400)
                .toArray();
        assertThat(CpuCalibration.createFacts(samples)).isEqualTo(Map.of("yardstick-ns", "200"));
    }

    @Test
    void aShortRunRecordsNothing() {
        assertThat(recordSamples(29, 100)).isEmpty();
    }

    @Test
    void shardsWithACalibrationHaveEqualWeight() {
        List<RunRecord> shards = List.of(
                createShard(recordSamples(40, 100)), createShard(recordSamples(90, 400)), createShard(Map.of()));
        assertThat(CpuCalibration.findNanos(new JmhResults("run", true, List.of(), shards)))
                .hasValueCloseTo(200.0, within(1e-9));
    }

    private static Map<String, String> recordSamples(int forkCount, double nanos) {
        return CpuCalibration.createFacts(
                DoubleStream.generate(() -> nanos).limit(forkCount).toArray());
    }

    private static RunRecord createShard(Map<String, String> environment) {
        return new RunRecord(true, 1, 3, 1, environment, Map.of(), Map.of());
    }
}
