package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.correctness.Nginx.Request;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Configured and adaptive limits against a third-party server. Throttled responses are counted in its access log. */
class NginxIT {
    private static final String RATE_LIMIT_DIRECTIVE = "limit_req zone=rate burst=30 nodelay";
    private static final String CONCURRENCY_LIMIT_DIRECTIVE = "limit_conn connections 8";

    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    @TempDir
    Path directory;

    @Test
    void aConfiguredRateLimitIsNeverThrottled() throws Exception {
        SharedLimit limit = SharedLimit.builder()
                .inFlight(20)
                .rate(100, Duration.ofSeconds(1))
                .build();
        assertThat(countThrottledResponses(RATE_LIMIT_DIRECTIVE, limit, 200)).isZero();
    }

    @Test
    void aConfiguredConcurrencyLimitIsNeverThrottled() throws Exception {
        assertThat(countThrottledResponses(CONCURRENCY_LIMIT_DIRECTIVE, SharedLimit.of(8), 200))
                .isZero();
    }

    @Test
    void anOverestimatedConcurrencyLimitIsThrottledAndLosesNoInput() throws Exception {
        assertThat(countThrottledResponses(CONCURRENCY_LIMIT_DIRECTIVE, SharedLimit.of(50), 100))
                .isPositive();
    }

    /** At most 5% over 1,000 round trips. In a short job the first overshoot dominates, and its size depends on timing. */
    @Test
    void learnsARateLimitWithFewThrottledResponses() throws Exception {
        assertThat(countThrottledResponses(RATE_LIMIT_DIRECTIVE, SharedLimit.adaptive(), 2000))
                .isBetween(1L, 100L);
    }

    @Test
    void learnsAConcurrencyLimitWithFewThrottledResponses() throws Exception {
        assertThat(countThrottledResponses(CONCURRENCY_LIMIT_DIRECTIVE, SharedLimit.adaptive(), 4000))
                .isBetween(1L, 200L);
    }

    /** Runs a job, and checks that nginx served each input once. */
    private long countThrottledResponses(String directive, SharedLimit limit, int callCount) throws Exception {
        List<Integer> inputs = IntStream.range(0, callCount).boxed().toList();
        try (Nginx nginx = new Nginx(directory, directive)) {
            List<Integer> statuses = Strategy.pool(limit)
                    .map(
                            inputs,
                            input -> CLIENT.sendAsync(
                                            HttpRequest.newBuilder(nginx.getUri(input))
                                                    .build(),
                                            HttpResponse.BodyHandlers.discarding())
                                    .thenApply(NginxIT::getStatusOrThrow))
                    .get();
            List<Request> log = nginx.readAccessLog();
            assertThat(statuses).hasSize(callCount).containsOnly(204);
            assertThat(log.stream().filter(request -> request.status() != 429).map(Request::input))
                    .containsExactlyInAnyOrderElementsOf(inputs);
            return (long) log.size() - callCount;
        }
    }

    private static int getStatusOrThrow(HttpResponse<?> response) {
        if (response.statusCode() == 429) {
            throw ThrottledException.retryAfter(
                    response.headers().firstValue("Retry-After").orElse(null));
        }
        return response.statusCode();
    }
}
