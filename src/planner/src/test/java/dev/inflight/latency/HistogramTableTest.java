package dev.inflight.latency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.inflight.workload.Latency;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HistogramTableTest {
    private static final int CALL_COUNT = 100_000;
    private static final String WRK2_START =
            "Running 30s test @ http://example.org\n" + "  Thread calibration: mean lat.: 6.5ms\n".repeat(128);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"0.3, 500", "0.02, 30000", "0.013, 30000", "0.0005, 60000", "0.00002, 600000"})
    void aClusterOfTimeoutsIsPreserved(double fraction, double timeout) throws IOException {
        double[] sorted = generateCalls(fraction, timeout);
        double mean = Arrays.stream(sorted).average().orElseThrow();
        Latency latency = readTable(formatRows(sorted) + formatFooter(mean, timeout, CALL_COUNT))
                .latency();
        assertThat(latency.getMeanMillis()).isCloseTo(mean, withinPercentage(0.1));
        assertThat(IntStream.range(0, CALL_COUNT)
                                .mapToDouble(call -> latency.getMillisAt((call + 0.5) / CALL_COUNT))
                                .sum()
                        / CALL_COUNT)
                .isCloseTo(mean, withinPercentage(1));
        assertThat(latency.getMillisAt(1 - 0.8 * fraction)).isEqualTo(timeout);
        assertThat(latency.getMillisAt(0.5)).isCloseTo(sorted[CALL_COUNT / 2], withinPercentage(0.1));
        assertThat(readTable(formatRows(sorted)).latency().getMeanMillis()).isCloseTo(mean, withinPercentage(10));
    }

    @ParameterizedTest
    @CsvSource({"4000, 30000, 100000, mean", "690, 90000, 100000, maximum", "690, 30000, 200000, count"})
    void aTableThatContradictsItsFooterIsRejected(double mean, double max, int count, String statistic) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> readTable(formatRows(generateCalls(0.02, 30_000)) + formatFooter(mean, max, count)))
                .withMessageContaining("the footer's " + statistic);
    }

    @Test
    void rowsWhosePercentileIsRoundedToOneAreAllRead() throws IOException {
        LatencyProfile profile = readTable("""
                Running 30s test @ http://example.org
                  Detailed Percentile spectrum:
                   Value   Percentile   TotalCount 1/(1-Percentile)

                   1.000     0.000000            1         1.00
                   2.000     1.000000      8999997   2097152.00
                 900.000     1.000000      9000000          inf
                ----------------------------------------------------------
                  Non-2xx or 3xx responses: 1200
                """);
        assertThat(profile.count()).isEqualTo(9_000_000);
        assertThat(profile.latency().getMillisAt(1 - 1e-8)).isEqualTo(900);
        assertThat(profile.notes()).anyMatch(note -> note.contains("1200"));
    }

    @Test
    void wrk2IsReadFromItsUncorrectedTable() throws IOException {
        String run = WRK2_START + formatWrk2Table("Recorded", 63.7) + formatWrk2Table("Uncorrected", 6.6);
        LatencyProfile profile = readTable(run + "  Non-2xx or 3xx responses: 12\n");

        assertThat(profile.latency().getMeanMillis()).isEqualTo(6.6);
        assertThat(profile.format()).isEqualTo("wrk2's uncorrected latency");
        assertThat(String.join(" ", profile.notes()))
                .contains("scheduled start", "responses: 12")
                .doesNotContain("several");
        assertThat(readTable(run.replace(" - ", " – ").replace(' ', '\u00a0'))
                        .latency()
                        .getMeanMillis())
                .isEqualTo(6.6);
        assertThat(readTable(run + run.replace("6.6", "9.9")).latency().getMeanMillis())
                .isEqualTo(6.6);
    }

    @Test
    void wrk2WithOnlyTheRecordedTableExplainsIt() throws IOException {
        LatencyProfile profile = readTable(WRK2_START + formatWrk2Table("Recorded", 63.7));

        assertThat(profile.latency().getMeanMillis()).isEqualTo(63.7);
        assertThat(profile.notes()).singleElement().asString().contains("scheduled start", "--u_latency");
    }

    @Test
    void aTruncatedUncorrectedTableIsRejected() {
        String recorded = WRK2_START + formatWrk2Table("Recorded", 63.7);
        String uncorrected = formatWrk2Table("Uncorrected", 6.6);
        for (String end : new String[] {"Detailed", "6.6 1.000000"}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> readTable(recorded + uncorrected.substring(0, uncorrected.indexOf(end))))
                    .withMessageContaining("truncated");
        }
    }

    private static String formatWrk2Table(String type, double millis) {
        return """
                  Latency Distribution (HdrHistogram - %1$s Latency)
                 50.000%%    %2$sms

                  Detailed Percentile spectrum:
                       Value   Percentile   TotalCount 1/(1-Percentile)

                       %2$s 0.000000 50 1.00
                       %2$s 1.000000 50 inf
                #[Mean    =        %2$s, StdDeviation   =        0.000]
                ----------------------------------------------------------
                """.formatted(type, millis);
    }

    private static double[] generateCalls(double timeoutFraction, double timeout) {
        Random random = new Random(1);
        double[] calls = new double[CALL_COUNT];
        Arrays.setAll(
                calls,
                call -> call < timeoutFraction * CALL_COUNT ? timeout : 80 * Math.exp(random.nextGaussian() / 3));
        Arrays.sort(calls);
        return calls;
    }

    /** As HdrHistogram prints them: five rows for each halving of what is left, each counting all calls at its value. */
    private static String formatRows(double[] sorted) {
        StringBuilder table = new StringBuilder("Value Percentile TotalCount 1/(1-Percentile)\n\n");
        int count = 0;
        for (int row = 0; count < CALL_COUNT; row++) {
            double fraction = 1 - Math.pow(0.5, Math.floor(row / 5.0)) * (1 - row % 5 / 10.0);
            count = Math.max(1, (int) Math.ceil(fraction * CALL_COUNT - 1e-6));
            while (count < CALL_COUNT && sorted[count] == sorted[count - 1]) {
                count++;
            }
            table.append(String.format(Locale.ROOT, "%.3f %.12f %d 1.00\n", sorted[count - 1], fraction, count));
        }
        return table + String.format(Locale.ROOT, "%.3f 1.000000000000 %d\n", sorted[CALL_COUNT - 1], CALL_COUNT);
    }

    private static String formatFooter(double mean, double max, int count) {
        return String.format(
                Locale.ROOT, "#[Mean = %.3f, StdDeviation = 1.0]\n#[Max = %.3f, Total count = %d]\n", mean, max, count);
    }

    private LatencyProfile readTable(String table) throws IOException {
        return LatencyFile.read(Files.writeString(directory.resolve("table.hgrm"), table), null, null);
    }
}
