package dev.inflight.gate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.page.Numbers;
import dev.inflight.result.Fixtures;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.ObjectMapper;

/**
 * Measures the error rates that the gate's manual quotes, on forks of real, unchanged benchmarks. The data has no
 * licence and is not in this repository: {@code -Dgate.forks=FILE} names it. That JSON file maps each project to its
 * benchmarks, each benchmark to its warm-up lengths, and each of those to 10 forks of 5 iterations in ns per operation.
 */
@EnabledIfSystemProperty(named = "gate.forks", matches = ".+", disabledReason = "needs -Dgate.forks=FILE")
class RealNoiseIT {
    private static final Path PUBLISHED_TABLE = Path.of("../../results/gate-noise.tsv");
    private static final int BUILDS_PER_PROJECT = 400;
    /** The gate's constants were chosen without every third project. */
    private static final int HOLDOUT_STRIDE = 3;

    private final Map<String, Map<String, Map<String, List<double[]>>>> projects =
            new ObjectMapper().readValue(Path.of(System.getProperty("gate.forks")), new TypeReference<>() {});
    private final Random random = new Random(1);
    private final StringBuilder table = new StringBuilder("build, with 3 / 5 forks\tall projects\theld-out projects\n");

    /** {@code -DupdateDocs} rewrites the published table. */
    @Test
    void theErrorRatesMeetTheirTargetsAndArePublished() throws IOException {
        double[] falseAlarmRates = measureRates("unchanged: exits with 1 or 3", 1, 1);
        double[] detectionRates = measureRates("one row 20% slower: exits with 1", 1.2, 1);
        measureRates("one iteration in each fork of one row 3.5× slower: exits with 1", 1, 3.5);
        measureRates("one row twice as slow: exits with 1", 2, 1);

        assertThat(Math.max(falseAlarmRates[0], falseAlarmRates[1])).isLessThanOrEqualTo(0.05);
        assertThat(detectionRates[0]).isGreaterThanOrEqualTo(0.75);
        assertThat(detectionRates[1]).isGreaterThanOrEqualTo(0.88);
        if (Boolean.getBoolean("updateDocs")) {
            Files.writeString(PUBLISHED_TABLE, table);
        }
        assertThat(PUBLISHED_TABLE).hasContent(table.toString());
    }

    /** Appends a line to the table, and returns the rates over all projects with 3 and with 5 forks. */
    private double[] measureRates(String title, double slowdown, double stall) {
        double[] threeForks = measureProjectRates(3, slowdown, stall);
        double[] fiveForks = measureProjectRates(5, slowdown, stall);
        table.append(title);
        for (int stride : new int[] {1, HOLDOUT_STRIDE}) {
            table.append('\t')
                    .append(Numbers.formatPercent(computeMean(threeForks, stride)))
                    .append(" / ")
                    .append(Numbers.formatPercent(computeMean(fiveForks, stride)));
        }
        table.append('\n');
        return new double[] {computeMean(threeForks, 1), computeMean(fiveForks, 1)};
    }

    private double[] measureProjectRates(int forkCount, double slowdown, double stall) {
        boolean unchanged = slowdown == 1 && stall == 1;
        return projects.values().stream()
                .map(benchmarks -> List.copyOf(benchmarks.values()))
                .mapToDouble(benchmarks -> IntStream.range(0, BUILDS_PER_PROJECT)
                                .map(build -> runBuild(benchmarks, build, forkCount, slowdown, stall))
                                .filter(code -> unchanged ? code != Comparison.PASSED : code == Comparison.FAILED)
                                .count()
                        / (double) BUILDS_PER_PROJECT)
                .toArray();
    }

    /**
     * Splits each benchmark's forks at random. In one row of NEW, {@code slowdown} multiplies every iteration, and
     * {@code stall} one iteration per fork. Successive builds cycle through the rows and then the warm-up lengths.
     */
    private int runBuild(
            List<Map<String, List<double[]>>> benchmarks, int build, int forkCount, double slowdown, double stall) {
        List<Row> base = new ArrayList<>();
        List<Row> next = new ArrayList<>();
        for (int row = 0; row < benchmarks.size(); row++) {
            List<List<double[]>> warmups = List.copyOf(benchmarks.get(row).values());
            List<double[]> forks = new ArrayList<>(warmups.get(build / benchmarks.size() % warmups.size()));
            Collections.shuffle(forks, random);
            List<double[]> newForks = forks.subList(forkCount, 2 * forkCount);
            if (row == build % benchmarks.size()) {
                newForks.replaceAll(fork -> {
                    double[] slowed =
                            Arrays.stream(fork).map(nanos -> nanos * slowdown).toArray();
                    slowed[random.nextInt(slowed.length)] *= stall;
                    return slowed;
                });
            }
            base.add(createRow(row, forks.subList(0, forkCount)));
            next.add(createRow(row, newForks));
        }
        return Fixtures.createGate(Threshold.DEFAULT_PERCENT)
                .compare(new JmhResults("base", false, base, List.of()), new JmhResults("new", false, next, List.of()))
                .getExitCode();
    }

    private static Row createRow(int index, List<double[]> forks) {
        List<Double> means = forks.stream().map(fork -> computeMean(fork, 1)).toList();
        List<Double> bests = forks.stream()
                .map(fork -> Arrays.stream(fork).min().orElseThrow())
                .toList();
        double score = means.stream().mapToDouble(mean -> mean).average().orElseThrow();
        Key key = new Key("row" + index, "avgt", 1, new TreeMap<>());
        return new Row(key, new Metric(score, "ns/op", means, bests, null), Map.of(), Map.of(), null);
    }

    private static double computeMean(double[] values, int stride) {
        return IntStream.range(0, values.length)
                .filter(index -> (index + 1) % stride == 0)
                .mapToDouble(index -> values[index])
                .average()
                .orElseThrow();
    }
}
