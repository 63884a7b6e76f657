package dev.inflight.publish;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.page.Block;
import dev.inflight.page.Text;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GeneratedServersTest {
    @Test
    void summarizesEachLimiterAndKeepsFailedJobs() {
        List<List<String>> lines = IntStream.rangeClosed(1, 20)
                .boxed()
                .flatMap(server -> List.of(
                        List.of("peer", "Infinity", "90"),
                        List.of("adaptive", server < 20 ? "" + server : "Infinity", "" + server))
                        .stream())
                .toList();
        GeneratedServers servers =
                GeneratedServers.of(new Block.Table(List.of("limiter", "timeRatio", "percentThrottled"), lines));

        assertThat(Text.render(List.of(servers.describeAdaptiveLimit())))
                .contains("median is 10.0×", "percentile 19.0×", "worst failed", "On 50% of");
        assertThat(servers.renderChart())
                .containsSubsequence("20 generated servers", ">adaptive<", ">peer<", "p95 failed")
                .doesNotContain("NaN", "Infinity");
    }
}
