package dev.inflight.latency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoadToolsTest {
    private static final String JMETER = "timeStamp,elapsed,label,responseCode,responseMessage,threadName\n";

    @TempDir
    Path directory;

    /** In each, calls of 100 and 200 ms got a response, one timed out at 3 s, and two never occupied a slot. */
    static Stream<Arguments> createFilesWithFailures() {
        return Stream.of(
                arguments("JMeter's CSV", null, JMETER + """
                        1000,100,get,200,OK,t1
                        2000,2,get,429,Too Many Requests,t1
                        3000,2004,get,Non HTTP response code: org.apache.http.conn.HttpHostConnectException,Connection refused,t1
                        6000,3000,get,Non HTTP response code: java.net.SocketTimeoutException,Read timed out,t1
                        9000,200,get,404,Not Found,t1
                        """),
                arguments("JMeter's CSV", null, """
                        1700000001000,100,get,200,OK,t1,text,true,,1,1
                        1700000002000,2,get,503,Service Unavailable,t1,text,false,,1,1
                        1700000003000,1,get,Non HTTP response code: java.net.SocketException,reset,t1,text,false,,1,1
                        1700000006000,3000,get,504,Gateway Timeout,t1,text,false,,1,1
                        1700000009000,200,get,200,OK,t1,text,true,,1,1
                        """),
                arguments("JMeter's XML", null, """
                        <?xml version="1.0" encoding="UTF-8"?>
                        <testResults version="1.2">
                        <httpSample t="100" rc="200" rm="OK"><responseData>a &lt; b</responseData></httpSample>
                        <httpSample t="2" rc="429"/>
                        <httpSample t="1" rc="Non HTTP response code: java.net.UnknownHostException"/>
                        <httpSample t="3000" rc="Non HTTP response code: java.net.SocketTimeoutException"/>
                        <sample t="200" rc="200"/>
                        </testResults>
                        """),
                arguments("k6's CSV", null, """
                        metric_name,timestamp,metric_value,error,status
                        http_req_duration,1,100,,200
                        http_req_duration,1,2,,429
                        http_req_duration,1,1.5,read: connection reset by peer,0
                        http_req_duration,1,3000,request timeout,0
                        http_req_duration,1,200,,200
                        """),
                arguments("k6's JSON", null, """
                        {"type":"Point","metric":"http_req_duration","data":{"value":100,"tags":{"status":"200"}}}
                        {"type":"Point","metric":"http_req_duration","data":{"value":2,"tags":{"status":"429"}}}
                        {"type":"Point","metric":"http_req_duration","data":{"value":0,"tags":{"status":"0","error":"dial: i/o timeout"}}}
                        {"type":"Point","metric":"http_req_duration","data":{"value":3000,"tags":{"status":"0","error":"request timeout"}}}
                        {"type":"Metric","metric":"http_req_duration","data":{"type":"trend"}}
                        {"type":"Point","metric":"http_req_duration","data":{"value":200,"tags":null}}
                        """),
                arguments("hey's CSV", null, """
                        response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset
                        0.1000,0,0,0,0,0,200,0
                        0.0020,0,0,0,0,0,429,0
                        0.0020,0,0,0,0,0,503,0
                        3.0000,0,0,0,0,0,503,0
                        0.2000,0,0,0,0,0,200,0
                        """),
                arguments("oha's CSV", null, """
                        request-start,DNS,DNS+dialup,Response-delay,request-duration,bytes,status
                        0.001,0,0,0.09,0.1,2,200
                        0.002,0,0,0.001,0.002,2,429
                        0.003,0,0,0.001,0.002,2,503
                        0.004,0,0,2.9,3,2,504
                        0.005,0,0,0.19,0.2,2,200
                        """),
                arguments("Gatling's log", null, """
                        RUN\torg.example.Orders\torders\t1700000000000\t \t3.10.5
                        USER\tbuyers\tSTART\t1700000000100
                        REQUEST\t\tget "order\t1700000000200\t1700000000300\tOK\t\s
                        REQUEST\t\tOK\t1700000000200\t1700000000202\tKO\tstatus.find.is(200), but actually found 429
                        REQUEST\t7\t\tget\t1700000000200\t1700000000201\tKO\tj.n.ConnectException: Connection refused
                        REQUEST\tbuyers\t7\t\tget\t1700000000200\t1700000003200\tKO\tRequest timeout after 3000 ms
                        REQUEST\t\tget\t1700000000200\t1700000000400\tKO\tjsonPath($.n).find.is(1), but actually found 429
                        GROUP\tall\t1700000000200\t1700000009400\t9200\tOK
                        """),
                arguments("vegeta's CSV", null, """
                        1700000000000000000,200,100000000,0,5,,aGk=,,0
                        1700000000000000001,429,2000000,0,5,429 Too Many Requests,,,1
                        1700000000000000002,0,1000000,0,0,"Get ""http://x/?timeout=1"": EOF",,,2
                        1700000000000000003,0,3000000000,0,0,"Get ""http://x/unreachable"": context deadline exceeded",,,3
                        1700000000000000004,200,200000000,0,5,,aGk=,,4
                        """),
                arguments("vegeta's JSON", null, """
                        {"attack":"","code":200,"latency":100000000,"bytes_out":0,"error":""}
                        {"attack":"","code":429,"latency":2000000,"bytes_out":0,"error":"429 Too Many Requests"}
                        {"attack":"","code":0,"latency":1000000,"bytes_out":0,"error":"x509: unknown authority"}
                        {"attack":"","code":0,"latency":3000000000,"bytes_out":0,"error":"Client.Timeout exceeded"}
                        {"attack":"","code":200,"latency":200000000,"bytes_out":0,"error":""}
                        """),
                arguments("a CSV", "took", "took,HTTP Status\n100,200\n2,429\n1,000\n3000,000\n200,500\n"),
                arguments("a CSV", "took", "took,status\n100,ok\n2,throttled\n1,ECONNREFUSED\n3000,timeout\n200,ok\n"));
    }

    @ParameterizedTest
    @MethodSource("createFilesWithFailures")
    void throttledCallsAreExcludedAndTimeoutsIncluded(String format, String column, String text) throws IOException {
        for (Path file : new Path[] {writeFile(text), writeGzip(text)}) {
            LatencyProfile profile = LatencyFile.read(file, column, null);
            assertThat(profile.format()).startsWith(format);
            assertThat(profile.count()).isEqualTo(3);
            assertThat(profile.latency().getMeanMillis()).isCloseTo(1100, within(1e-6));
            assertThat(profile.excludedRows().values().stream()
                            .mapToLong(n -> n)
                            .sum())
                    .isEqualTo(2);
            assertThat(profile.notes()).anyMatch(note -> note.contains("1 call that timed out"));
        }
    }

    @Test
    void apacheBenchUsesTotalTimeAndWarnsOfMissingStatuses() throws IOException {
        LatencyProfile profile = LatencyFile.read(writeFile("""
                starttime\tseconds\tctime\tdtime\tttime\twait
                Tue Nov 14 22:13:20 2023\t1700000000\t10\t90\t100\t85
                Tue Nov 14 22:13:20 2023\t1700000000\t20\t180\t200\t170
                """), null, null);
        assertThat(profile.latency().getMeanMillis()).isEqualTo(150);
        assertThat(profile.notes()).singleElement().asString().contains("no statuses", "Non-2xx responses");
    }

    @ParameterizedTest
    @ValueSource(strings = {"response-time", "request-duration"})
    void aToolThatOmitsTimeoutsGetsANote(String column) throws IOException {
        assertThat(LatencyFile.read(writeFile(column + ",DNS+dialup\n0.1,0\n"), null, null)
                        .notes())
                .anyMatch(note -> note.contains("no row for a call that timed out"));
    }

    @Test
    void aStatusOfZeroIsASuccessWhereTheColumnIsNotHttp() throws IOException {
        assertThat(LatencyFile.read(writeFile("took,status\n5,0\n7,0\n"), "took", null)
                        .count())
                .isEqualTo(2);
    }

    /** Each holds two calls, of 100 and 200 ms. */
    static Stream<String> createJmeterFilesWithSubResults() {
        return Stream.of(JMETER + """
                1000,100,get,200,OK,t1
                1000,200,page,200,OK,t2
                1000,20,get-0,302,Found,t1
                1000,150,page-0,200,OK,t2
                1020,80,get-1,200,OK,t1
                1020,70,get-1-0,200,OK,t1
                1150,50,https://example.org/logo.png,200,OK,t2
                """, JMETER + """
                1000,100,step,200,OK,t1
                1100,200,step-1,200,OK,t1
                """, JMETER + """
                1000,300,buy,200,"Number of samples in transaction : 2, number of failing samples : 0",t1
                1000,100,buy-0,200,OK,t1
                1000,40,buy-0-0,302,Found,t1
                1100,200,buy-1,200,OK,t1
                """, JMETER + """
                2024/03/01 10:00:00,100,get,200,OK,t1
                2024/03/01 10:00:00,30,get-0,302,Found,t1
                2024/03/01 10:00:00,70,get-1,200,OK,t1
                2024/03/01 10:00:01,9,put,429,Too Many Requests,t1
                2024/03/01 10:00:01,5,put-0,302,Found,t1
                2024/03/01 10:00:01,200,post,200,OK,t1
                """, """
                <testResults>
                <sample t="300" rm="Number of samples in transaction : 2, number of failing samples : 0">
                  <httpSample t="100" rc="200"><httpSample t="20" rc="302"/><httpSample t="80" rc="200"/></httpSample>
                  <httpSample t="200" rc="200"/>
                </sample>
                </testResults>
                """);
    }

    @ParameterizedTest
    @MethodSource("createJmeterFilesWithSubResults")
    void aJmeterCallCountsOnce(String text) throws IOException {
        LatencyProfile profile = LatencyFile.read(writeFile(text), null, null);
        assertThat(profile.count()).isEqualTo(2);
        assertThat(profile.latency().getMeanMillis()).isEqualTo(150);
    }

    @ParameterizedTest
    @ValueSource(strings = {"|", ";", "\t", "~", "^"})
    void jmeterIsReadWithAnyDelimiter(String delimiter) throws IOException {
        String rows = "1700000000000,120,get,200,OK,T 1-1,text,true\n1700000001000,140,get,200,OK,T 1-1,text,true\n";
        for (String header : List.of("", JMETER.strip() + ",dataType,success\n")) {
            LatencyProfile profile = LatencyFile.read(writeFile((header + rows).replace(",", delimiter)), null, null);
            assertThat(profile.count()).isEqualTo(2);
            assertThat(profile.latency().getMeanMillis()).isEqualTo(130);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"~", " "})
    void anUnsupportedDelimiterIsNamedAsTheCause(String delimiter) throws IOException {
        Path file = writeFile("id,took\n1,10\n2,20\n".replace(",", delimiter));
        for (String column : new String[] {null, "took"}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> LatencyFile.read(file, column, null))
                    .withMessageContaining("the delimiter must be");
        }
    }

    static Stream<Arguments> createUnsupportedFiles() {
        return Stream.of(
                arguments("\0\0\0\0\u00063.13.1\0\0", "Gatling's binary log"),
                arguments("PK\u0003\u0004\0\0", "a zip archive or a workbook"),
                arguments("Type,Name,Request Count,Failure Count,Median Response Time\nGET,/,9,0,20\n", "Locust"),
                arguments("Label,# Samples,Average,Median\nget,9,20,20\n", "JMeter's summary"),
                arguments("Percentage served,Time in ms\n0,1.5\n1,2.5\n", "ApacheBench"),
                arguments("\nSummary:\n  Total:\t1.2 secs\n  Slowest:\t0.5 secs\n", "hey -o csv"),
                arguments("Running 30s test @ http://x\n  2 threads and 9 connections\n", "wrk"),
                arguments("Requests      [total, rate, throughput]  50, 10, 10\n", "vegeta encode"),
                arguments("#[Histogram log format version 1.3]\n0.1,1.0,2.7,HISTFAAA\n", "interval log"),
                arguments("{\n \"log\": {\"version\": \"1.2\",\n \"entries\": [1,\n 2]}}\n", "JSON"),
                arguments("[10, 20,\n 30]\n", "JSON"),
                arguments("<html><body>10</body></html>", "not JMeter's"),
                arguments("<testResults>\n<httpSample t=\"5\"/>\n<httpSa", "line 3: the XML is malformed or truncated"),
                arguments("REQUEST\t\tget\t1700000000200\t17000", "line 1: the request is truncated"),
                arguments(JMETER + "1,2,get,429,Too Many Requests,t1\n", "only throttled responses"));
    }

    @ParameterizedTest
    @MethodSource("createUnsupportedFiles")
    void anUnsupportedFormatIsNamedWithoutSuggestingAColumn(String text, String message) throws IOException {
        Path file = writeFile(text);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LatencyFile.read(file, null, null))
                .withMessageContaining(message)
                .withMessageNotContaining("--column");
    }

    @Test
    void aSummaryIsRejectedEvenWithAColumn() throws IOException {
        Path file = writeFile("Label,# Samples,Average\nget,9,20\n");
        assertThatIllegalArgumentException().isThrownBy(() -> LatencyFile.read(file, "Average", null));
    }

    @Test
    void aTruncatedGzipIsRejected() throws IOException {
        Path file = writeGzip("10\n20\n".repeat(50_000));
        byte[] bytes = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(bytes, bytes.length - 30));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LatencyFile.read(file, null, null))
                .withMessageContaining("truncated");
    }

    @Test
    void subMillisecondValuesSuggestTheUnitOption() throws IOException {
        assertThat(LatencyFile.read(writeFile("0.12\n0.34\n"), null, null).notes())
                .anyMatch(note -> note.contains("--unit s"));
    }

    @Test
    void anUnusedColumnOptionIsReported() throws IOException {
        Path file = writeFile("<testResults><sample t='5' lt='1'/></testResults>");
        assertThat(LatencyFile.read(file, "lt", null).notes()).anyMatch(note -> note.contains("'lt' was not used"));
    }

    private Path writeFile(String text) throws IOException {
        return Files.writeString(directory.resolve("results"), text);
    }

    private Path writeGzip(String text) throws IOException {
        Path file = directory.resolve("results.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
        return file;
    }
}
