package dev.inflight.publish;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.page.Block;
import dev.inflight.page.Text;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimiterAdviceTest {
    @Test
    void recommendsTheAdaptiveLimitWithItsCostAndThePeersThatAreUsuallyFaster() {
        assertThat(renderAdvice("9"))
                .contains("Use adaptive", "1.10× as long", "1.40× at the 95th", "lower median: peer.");
    }

    @Test
    void doesNotRecommendTheAdaptiveLimitIfAPeerHasTheShorterTail() {
        assertThat(renderAdvice("1.2")).contains("peer is faster than adaptive").doesNotContain("Use ");
    }

    private static String renderAdvice(String peerTailRatio) {
        List<List<String>> lines = IntStream.range(0, 20)
                .boxed()
                .flatMap(server -> Stream.of(
                        List.of("adaptive", server < 15 ? "1.1" : "1.4", "1"),
                        List.of("peer", server < 15 ? "1.0" : peerTailRatio, "50")))
                .toList();
        Block.Table table = new Block.Table(List.of("limiter", "timeRatio", "percentThrottled"), lines);
        return Text.render(new LimiterAdvice(GeneratedServers.of(table)).createBlocks());
    }
}
