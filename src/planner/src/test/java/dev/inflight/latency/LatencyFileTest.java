package dev.inflight.latency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.inflight.workload.Durations;
import dev.inflight.workload.Latency;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LatencyFileTest {
    private static final String HISTOGRAM = """
                   Value     Percentile TotalCount 1/(1-Percentile)

                   2.000 0.000000000000          1           1.00
                  10.000 0.500000000000         50           2.00
                  30.000 0.900000000000         90          10.00
                 130.000 1.000000000000        100
            #[Mean    =       19.000, StdDeviation   =       20.000]
            """;

    @TempDir
    Path directory;

    static Stream<Arguments> createEquivalentFiles() {
        return Stream.of(
                arguments("30\n10\n20\n", null),
                arguments("Response Time,DNS Dialup\n0.01,0\n0.02,0\n0.03\u00a0,0\n", null),
                arguments("timeStamp,elapsed,label\n1,1.00E+01,a\n99,20,a\n199,30,a\n", null),
                arguments("DNS,DNS+dialup,request-duration,status\n0,0,0.01,200\n0,0,0.02,200\n0,0,0.03,200\n", null),
                arguments("starttime\tctime\tdtime\tttime\nMon\t1\t9\t10\nMon\t1\t19\t20\nMon\t1\t29\t30\n", null),
                arguments("\uFEFF10\r\n\r\n20\r\n30", null),
                arguments("Latency of checkout, March\n\nms\n10\n20\n30\n", null),
                arguments("10ms\n0.02 s\n30000µs\n", null),
                arguments("latency_s\n0.01\n0.02\n0.03\n", null),
                arguments("\"10\"\n\"20\"\n\"30\"\n", null),
                arguments("id,took\n1,10\n2,20\n3,30\n", "took"),
                arguments("\"Checkout\" latency\n\"id\";\"took\"\n\"1\";10\n\"2\";20\n\"3\";30\n", "took"),
                arguments("id,took\n1,10\n2,20\n3,30\nTotal,60\n", "took"),
                arguments("Export;;\n;;\nid;Took;note\n1;10,0;\"a;\nb\"\n;;\n2;20;\n3;30;\n4;;\n", "took"),
                arguments("id\ttook (us)\n1\t10000\n2\t20000\n3\t30000\n", "took (us)"),
                arguments("""
                        timeStamp,elapsed,label,responseMessage,Latency
                        1,10,a,OK,1
                        2,20,a,OK,1
                        3,60,all,"Number of samples in transaction : 3, number of failing samples : 0",1
                        4,30,a,OK,1
                        """, null),
                arguments("""
                        timestamp,metric_value,metric_name
                        1,10.000,http_req_duration
                        1,999,http_req_blocked
                        1,0.000000,http_req_duration
                        1,20,http_req_duration
                        1,30,http_req_duration
                        """, null));
    }

    @ParameterizedTest
    @MethodSource("createEquivalentFiles")
    void everyFormatGivesTheSameDurations(String text, String column) throws IOException {
        LatencyProfile profile = LatencyFile.read(writeFile(text), column, null);
        assertThat(profile.count()).isEqualTo(3);
        assertThat(profile.latency().getMillisAt(0.5)).isCloseTo(20, within(1e-9));
        assertThat(profile.latency().getMillisAt(0.99)).isCloseTo(30, within(1e-9));
    }

    static Stream<Arguments> createInvalidFiles() {
        return Stream.of(
                arguments("", null, "contains no durations"),
                arguments("0\n0\n", null, "every duration is 0"),
                arguments("ms\n10\n\n-5\n", null, "line 4: '-5' is negative"),
                arguments("10\nslow\n", null, "line 2: 'slow' is not a duration"),
                arguments("NaN\n10\n", null, "line 1: 'NaN' is not a duration"),
                arguments("10\n12,5\n", null, "line 2: '12,5' has more cells"),
                arguments("1547676357242\n", null, "more than 24 hours"),
                arguments("id,took\n1,10\n", null, "--column, or as FILE#COLUMN; the columns are id, took"),
                arguments("id,took\n1,10\n", "time", "no column is named 'time'"),
                arguments("id,took\n1,10\n2\n", "took", "line 3: the row is truncated"),
                arguments("id;took\n1;1,234\n", "took", "line 2: the comma in '1,234' may mark thousands"),
                arguments(
                        "took,note\n1,ok\n2,\"oops\n3,ok\n",
                        "took",
                        "Unclosed quoted field at end of input (record starting at line 3)"),
                arguments("PK\u0003\u0004\0\0", null, "not a text file"),
                arguments(HISTOGRAM.replace("30.000 0.9", "3.000 0.9"), null, "line 5: percentiles cannot decrease"),
                arguments(HISTOGRAM.substring(0, HISTOGRAM.indexOf("130")), null, "truncated"));
    }

    @ParameterizedTest
    @MethodSource("createInvalidFiles")
    void anErrorNamesTheFileAndTheCause(String text, String column, String message) throws IOException {
        Path file = writeFile(text);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LatencyFile.read(file, column, null))
                .withMessageStartingWith(file.toString())
                .withMessageContaining(message);
    }

    @Test
    void readsAPercentileTable() throws IOException {
        LatencyProfile profile = LatencyFile.read(writeFile(HISTOGRAM), null, Durations.Unit.SECONDS);
        assertThat(profile.count()).isEqualTo(100);
        assertThat(profile.latency().getMillisAt(0.5)).isEqualTo(10_000);
        assertThat(profile.latency().getMillisAt(0.7)).isCloseTo(20_000, within(1500.0));
    }

    @Test
    void readsUtf16WithAByteOrderMark() throws IOException {
        Path file = Files.writeString(directory.resolve("wide.txt"), "\uFEFF10\r\n20\r\n", StandardCharsets.UTF_16LE);
        assertThat(LatencyFile.read(file, null, null).count()).isEqualTo(2);
    }

    @Test
    void reportsExcludedRows() throws IOException {
        assertThat(LatencyFile.read(writeFile("Title\nid,took\n1,\n2,5\n"), "took", null)
                        .excludedRows())
                .isEqualTo(Map.of("text before the data", 1L, "no value in the column", 1L));
    }

    @Test
    void aReplayedFileKeepsItsShapeAtAPracticalScale() throws IOException {
        Latency replayed = Latencies.resolve(writeFile("id,took\n1,1000\n2,3000\n") + "#took");
        assertThat(replayed.getMillisAt(0.1)).isEqualTo(2.5);
        assertThat(replayed.getMillisAt(0.9)).isEqualTo(7.5);
    }

    private Path writeFile(String text) throws IOException {
        return Files.writeString(directory.resolve("latency.csv"), text);
    }
}
