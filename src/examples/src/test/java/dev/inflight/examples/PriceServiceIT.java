package dev.inflight.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.inflight.examples.ApiServer.Response;
import dev.inflight.testing.TestServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PriceServiceIT {
    private static final int LIMIT = 4;
    private static final int SKU_COUNT = 200;
    private static final int BURST_SIZE = 30;
    /** From this SKU on, the export's calls take {@link #exportDelayMillis} longer. */
    private static final int FIRST_SLOW_SKU = 50;
    /** SKUs of handlers, outside the export. */
    private static final int FIRST_SERVED_SKU = 1000;

    private static final int FIRST_BLOCKED_SKU = 2000;
    private static final int THROTTLED_SKU = 3000;

    @AutoClose
    private final ApiServer supplier = new ApiServer(ApiServer::parseLastSegment, this::respond);

    private final CountDownLatch unblocked = new CountDownLatch(1);
    private volatile long exportDelayMillis = 700;

    @AutoClose
    private ExampleProcess process;

    @TempDir
    private Path directory;

    private String serviceUrl;

    PriceServiceIT() throws IOException {}

    @BeforeEach
    void writeSkus() throws IOException {
        Files.write(
                directory.resolve("skus.txt"),
                IntStream.range(0, SKU_COUNT).mapToObj(String::valueOf).toList());
    }

    @Test
    void handlersAndAnExportShareOneLimitAcrossARestart() throws Exception {
        Path exportFile = directory.resolve("prices.csv");
        startService();
        process.waitUntil(() -> supplier.getStatuses(FIRST_SLOW_SKU).contains(200));
        assertOnlyAcceptedRequestsReachedSupplier(FIRST_SERVED_SKU, sendBurst(FIRST_SERVED_SKU));

        process.sendSigterm();
        process.assertExitCode(ExampleProcess.SIGTERM_EXIT_CODE);
        assertThat(Files.readAllLines(exportFile)).hasSizeLessThan(SKU_COUNT);

        exportDelayMillis = 0;
        int earlierThrottleCount = supplier.countResponses(429);
        startService();
        process.waitUntil(() -> Files.readAllLines(exportFile).size() >= SKU_COUNT);
        assertThat(Files.readAllLines(exportFile))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, SKU_COUNT)
                        .mapToObj(sku -> sku + "," + sku + ".99")
                        .toList());
        assertThat(IntStream.range(0, SKU_COUNT))
                .allSatisfy(sku -> assertThat(supplier.getStatuses(sku)).containsOnlyOnce(200));
        assertThat(readMetric("supplier.throttled"))
                .isPositive()
                .isEqualTo(supplier.countResponses(429) - earlierThrottleCount);

        // While the supplier answers nothing, every request beyond the limit is rejected.
        var responses = sendBurst(FIRST_BLOCKED_SKU);
        process.waitUntil(
                () -> responses.stream().filter(CompletableFuture::isDone).count() >= BURST_SIZE - LIMIT);
        unblocked.countDown();
        assertOnlyAcceptedRequestsReachedSupplier(FIRST_BLOCKED_SKU, responses);
        assertThat(responses)
                .filteredOn(response -> response.join().statusCode() == 200)
                .hasSize(LIMIT);
        assertThat(readMetric("supplier.waiting")).isZero();
        assertThat(supplier.counter.getPeak()).isEqualTo(LIMIT);

        // The supplier's delay exceeds the maximum wait.
        assertThat(sendRequest("/prices/" + THROTTLED_SKU).join().statusCode()).isEqualTo(503);
        assertThat(supplier.getStatuses(THROTTLED_SKU)).containsExactly(429);
    }

    private void assertOnlyAcceptedRequestsReachedSupplier(
            int firstSku, List<CompletableFuture<HttpResponse<String>>> responses) {
        for (int index = 0; index < responses.size(); index++) {
            HttpResponse<String> response = responses.get(index).join();
            int sku = firstSku + index;
            if (response.statusCode() == 200) {
                assertThat(response.body()).isEqualTo(sku + ".99");
            } else {
                assertThat(response.statusCode()).isEqualTo(503);
                assertThat(supplier.getStatuses(sku)).isEmpty();
            }
        }
    }

    private void startService() throws Exception {
        process = new ExampleProcess(
                directory,
                Map.of(),
                PriceService.class,
                List.of(
                        "--supplier=" + supplier.getUrl(),
                        "--skus=" + directory.resolve("skus.txt"),
                        "--export=" + directory.resolve("prices.csv"),
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--management.endpoints.web.exposure.include=metrics"));
        var port = Pattern.compile("Tomcat started on port (\\d+) ").matcher("");
        process.waitUntil(() -> port.reset(process.readOutput()).find());
        serviceUrl = "http://127.0.0.1:" + port.group(1);
    }

    private List<CompletableFuture<HttpResponse<String>>> sendBurst(int firstSku) {
        return IntStream.range(firstSku, firstSku + BURST_SIZE)
                .mapToObj(sku -> sendRequest("/prices/" + sku))
                .toList();
    }

    private int readMetric(String name) throws IOException {
        String body = sendRequest("/actuator/metrics/" + name).join().body();
        return new ObjectMapper()
                .readTree(body)
                .requiredAt("/measurements/0/value")
                .asInt();
    }

    private CompletableFuture<HttpResponse<String>> sendRequest(String path) {
        var request = HttpRequest.newBuilder(URI.create(serviceUrl + path)).build();
        return TestServer.CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    private Response respond(int sku, int attempt) throws InterruptedException {
        if (sku == THROTTLED_SKU) {
            return new Response(429, Map.of("Retry-After", "30"), "too many requests");
        } else if (sku >= FIRST_BLOCKED_SKU) {
            unblocked.await();
        } else if (sku < SKU_COUNT) {
            if (sku % 50 == 3 && attempt <= (sku == 3 ? 4 : 1)) {
                // SKU 3 gets more throttles than the example has attempts.
                return new Response(429, "too many requests");
            } else if (sku % 50 == 7 && attempt == 1) {
                return new Response(500, "internal error");
            }
            Thread.sleep(sku >= FIRST_SLOW_SKU ? exportDelayMillis : 0);
        }
        return new Response(200, sku + ".99");
    }
}
