package dev.inflight.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import dev.inflight.examples.ApiServer.Response;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class S3CopyIT {
    private static final int LIMIT = 32;
    private static final int OBJECT_COUNT = 1000;
    private static final int PAGE_SIZE = 100;
    private static final int STALLING_KEY = 10;
    private static final int DENIED_KEY = 20;
    /** From this key on, the server allows {@link #CAPACITY} concurrent copies. */
    private static final int FIRST_LIMITED_KEY = 600;

    private static final int CAPACITY = 6;

    @AutoClose
    private final ApiServer server = new ApiServer(this::parseKey, this::copyObject);

    private final Set<Integer> copiedKeys = ConcurrentHashMap.newKeySet();
    private final AtomicInteger listRequestCount = new AtomicInteger();
    private final AtomicInteger copiesInFlight = new AtomicInteger();
    private volatile boolean stallAborted;

    S3CopyIT() throws IOException {}

    @Test
    void everyReadableObjectIsCopiedDespiteSlowDown(@TempDir Path directory) throws Exception {
        server.addContext("/source", this::listObjects);
        var environment = Map.of(
                "AWS_ENDPOINT_URL", server.getUrl(),
                "AWS_REGION", "us-east-1",
                "AWS_ACCESS_KEY_ID", "dummy",
                "AWS_SECRET_ACCESS_KEY", "dummy",
                "AWS_EC2_METADATA_DISABLED", "true");

        try (var process = new ExampleProcess(directory, environment, S3Copy.class, List.of("source", "target"))) {
            process.assertExitCode(1);
            assertThat(process.readOutput()).containsOnlyOnce(" failed: ").contains(DENIED_KEY + " failed: ");
        }

        assertThat(copiedKeys)
                .isEqualTo(IntStream.range(0, OBJECT_COUNT)
                        .filter(key -> key != DENIED_KEY)
                        .boxed()
                        .collect(Collectors.toSet()));
        assertThat(server.getStatuses(DENIED_KEY)).containsExactly(403);
        assertThat(server.counter.getPeak()).isBetween(2, LIMIT);
        assertThat(server.countResponses(503)).isBetween(4, OBJECT_COUNT / 5);
        assertThat(stallAborted).as("the timeout closed the stalled request").isTrue();
    }

    private int parseKey(HttpExchange exchange) {
        int key = ApiServer.parseLastSegment(exchange);
        assertThat(exchange.getRequestURI().getPath()).isEqualTo("/target/" + key);
        assertThat(exchange.getRequestHeaders().getFirst("x-amz-copy-source")).isEqualTo("source/" + key);
        return key;
    }

    private Response listObjects(HttpExchange exchange) {
        if (listRequestCount.incrementAndGet() == 3) {
            return createError(503, "SlowDown");
        }
        var token = Pattern.compile("continuation-token=(\\d+)")
                .matcher(exchange.getRequestURI().getQuery());
        int start = token.find() ? Integer.parseInt(token.group(1)) : 0;
        int end = start + PAGE_SIZE;
        String contents = IntStream.range(start, end)
                .mapToObj(key -> "<Contents><Key>" + key + "</Key></Contents>")
                .collect(Collectors.joining());
        String continuation = end == OBJECT_COUNT
                ? ""
                : "<IsTruncated>true</IsTruncated><NextContinuationToken>" + end + "</NextContinuationToken>";
        return new Response(200, "<ListBucketResult>" + contents + continuation + "</ListBucketResult>");
    }

    private Response copyObject(int key, int attempt) throws InterruptedException {
        if (key == STALLING_KEY) {
            if (attempt == 1) {
                return ApiServer.STALL;
            }
            stallAborted = server.awaitStallDisconnected();
        } else if (key == DENIED_KEY) {
            return createError(403, "AccessDenied");
        } else if (key == FIRST_LIMITED_KEY && attempt <= 4) {
            // More throttles than the example has attempts.
            return createError(503, "SlowDown");
        } else if (key % 250 == 249 && attempt == 1) {
            // S3 can report a copy's error in the body of a 200.
            return createError(key < 500 ? 200 : 500, "InternalError");
        }
        try {
            if (copiesInFlight.incrementAndGet() > CAPACITY && key >= FIRST_LIMITED_KEY) {
                return createError(503, "SlowDown");
            }
            Thread.sleep(50);
        } finally {
            copiesInFlight.decrementAndGet();
        }
        copiedKeys.add(key);
        return new Response(200, "<CopyObjectResult><ETag>\"0\"</ETag></CopyObjectResult>");
    }

    private static Response createError(int status, String code) {
        return new Response(status, "<Error><Code>" + code + "</Code><Message>test</Message></Error>");
    }
}
