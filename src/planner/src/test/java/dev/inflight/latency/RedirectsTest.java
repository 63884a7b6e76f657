package dev.inflight.latency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RedirectsTest {
    private static final String K6_HEADER = "metric_name,timestamp,metric_value,status,scenario,metadata\n";

    private record Request(int user, int hopIndex, boolean isFinal, long start, long millis) {
        int getStatus() {
            return isFinal ? 200 : 302;
        }
    }

    enum Format {
        K6_CSV,
        K6_CSV_WITH_VU,
        K6_JSON,
        K6_JSON_WITH_VU,
        GATLING
    }

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void concurrentCallsWithRedirectsKeepTheirCountAndMean(Format format) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        List<Request> requests = new ArrayList<>();
        List<Long> callMillis = new ArrayList<>();
        for (int user = 1; user <= 8; user++) {
            long now = 1_700_000_000_000L;
            for (int call = 0; call < 25; call++) {
                long start = now;
                int redirectCount = random.nextInt(4);
                for (int hop = 0; hop <= redirectCount; hop++) {
                    requests.add(new Request(user, hop, hop == redirectCount, now, random.nextLong(1, 200)));
                    now += requests.getLast().millis();
                }
                callMillis.add(now - start);
            }
        }
        requests.sort(Comparator.comparingLong(request -> request.start() + request.millis()));
        callMillis.sort(null);

        LatencyProfile profile = readText(requests.stream()
                .map(request -> formatRequest(format, request))
                .collect(Collectors.joining("\n", format.name().startsWith("K6_CSV") ? K6_HEADER : "", "\n")));

        assertThat(profile.count()).isEqualTo(200);
        assertThat(profile.latency().getMeanMillis())
                .isCloseTo(callMillis.stream().mapToLong(millis -> millis).sum() / 200.0, within(1e-9));
        if (format.name().endsWith("WITH_VU")) {
            assertThat(profile.latency().getMillisAt(0.5)).isEqualTo((double) callMillis.get(99));
            assertThat(profile.latency().getMillisAt(1)).isEqualTo((double) callMillis.getLast());
            assertThat(profile.notes()).noneMatch(note -> note.contains("approximate"));
        } else {
            assertThat(profile.notes()).anyMatch(note -> note.contains("percentiles are approximate"));
        }
    }

    @Test
    void aRedirectThatIsNeverFollowedIsACall() throws IOException {
        LatencyProfile profile = readText(K6_HEADER + """
                http_req_duration,1,10,301,links,
                http_req_duration,1,30,301,links,
                http_req_duration,1,50,304,pages,
                """);

        assertThat(profile.count()).isEqualTo(3);
        assertThat(profile.latency().getMillisAt(1)).isEqualTo(50);
        assertThat(profile.notes()).singleElement().asString().contains("2 redirects could not be paired");
    }

    @Test
    void aCallThatIsThrottledAfterARedirectIsExcluded() throws IOException {
        LatencyProfile profile = readText("""
                REQUEST\t\tlogin\t1700000000000\t1700000000010\tOK\t\s
                REQUEST\t\tlogin Redirect 1\t1700000000010\t1700000000012\tKO\tstatus.find.is(200), but actually found 429
                REQUEST\t\tsearch\t1700000000020\t1700000000120\tOK\t\s
                """);

        assertThat(profile.count()).isOne();
        assertThat(profile.latency().getMeanMillis()).isEqualTo(100);
    }

    private static String formatRequest(Format format, Request request) {
        String csv = "http_req_duration,1,%d,%d,default,".formatted(request.millis(), request.getStatus());
        String json = """
                {"type":"Point","metric":"http_req_duration","data":{"value":%d,"tags":{"status":"%d"}\
                """.formatted(request.millis(), request.getStatus());
        return switch (format) {
            case K6_CSV -> csv;
            case K6_CSV_WITH_VU -> csv + "iter=3&vu=" + request.user();
            case K6_JSON -> json + "}}";
            case K6_JSON_WITH_VU -> json + ",\"metadata\":{\"vu\":\"" + request.user() + "\"}}}";
            case GATLING ->
                "REQUEST\t\tget%s\t%d\t%d\tOK\t "
                        .formatted(
                                request.hopIndex() == 0 ? "" : " Redirect " + request.hopIndex(),
                                request.start(),
                                request.start() + request.millis());
        };
    }

    private LatencyProfile readText(String text) throws IOException {
        return LatencyFile.read(Files.writeString(directory.resolve("results"), text), null, null);
    }
}
