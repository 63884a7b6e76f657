package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** A new Redis server and API server for each test. Each store stands for one process, with its own connections. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class RedisFixture {
    static final Duration SHORT_LEASE = Duration.ofSeconds(2);
    /** Longer than any stall of a loaded machine. Waiters report five times in it. */
    static final Duration LEASE = Duration.ofSeconds(3);

    static final Duration SECOND = Duration.ofSeconds(1);
    static final Duration DAY = Duration.ofDays(1);
    static final String DOCUMENTED_ACL = readDocumentedAcl();
    static final String NAME = "api";
    static final String KEY = "inflight:api";

    final CountingApi api = new CountingApi();
    /** Ends the calls of {@link #holdPermits}. */
    final CompletableFuture<Void> heldCallsEnd = new CompletableFuture<>();

    RedisServer server;
    RedisAdmin admin;
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    @BeforeEach
    void startServer() throws Exception {
        requireProgram(RedisServer.PROGRAM);
        server = closeAfterTest(new RedisServer(List.of()));
        admin = closeAfterTest(new RedisAdmin(server));
    }

    @AfterEach
    void closeResources() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    static void requireProgram(String program) {
        boolean found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
        String message = "The Redis tests need " + program + " on PATH";
        assertThat(found || System.getenv("CI") == null).as(message).isTrue();
        if (!found) {
            System.err.println(message + "; skipped.");
        }
        assumeTrue(found, message);
    }

    <T extends AutoCloseable> T closeAfterTest(T resource) {
        resources.push(resource);
        return resource;
    }

    RedisLimitStore connectStore() {
        return connectStore(server.getUri());
    }

    RedisLimitStore connectStore(String uri) {
        return closeAfterTest(RedisLimitStore.builder().lease(LEASE).connect(uri));
    }

    RedisLimitStore connectWithShortLease(String uri) {
        return closeAfterTest(RedisLimitStore.builder().lease(SHORT_LEASE).connect(uri));
    }

    LoopbackProxy startProxy(Duration replyDelay) throws Exception {
        return closeAfterTest(new LoopbackProxy(server.getPort(), replyDelay));
    }

    SharedLimit createLimit(SharedLimit.Builder builder) {
        return builder.withStore(connectStore(), NAME).build();
    }

    List<SharedLimit> createLimits(int count, SharedLimit.Builder builder) {
        return IntStream.range(0, count).mapToObj(_ -> createLimit(builder)).toList();
    }

    static SharedLimit createInFlightLimit(int inFlight, RedisLimitStore store) {
        return SharedLimit.builder().inFlight(inFlight).withStore(store, NAME).build();
    }

    CompletableFuture<List<Integer>> startJob(SharedLimit limit, int client, int callCount, long callMillis) {
        return Strategy.pool(limit)
                .map(
                        Collections.nCopies(callCount, client),
                        input -> api.call(input, 1, Duration.ofMillis(callMillis)));
    }

    CompletableFuture<Void> startJobs(List<SharedLimit> limits, int callCountEach, long callMillis) {
        return CompletableFuture.allOf(IntStream.range(0, limits.size())
                .mapToObj(client -> startJob(limits.get(client), client, callCountEach, callMillis))
                .toArray(CompletableFuture[]::new));
    }

    void holdPermits(SharedLimit limit, int count) throws Exception {
        int expectedCount = api.getStartCount() + count;
        var _ = Strategy.pool(limit).map(Collections.nCopies(count, 0), input -> api.call(input, 1, heldCallsEnd));
        waitUntil(() -> api.getStartCount() == expectedCount);
    }

    /** Asserts that no further call starts although the waiters have asked Redis again. */
    void assertStartCountStays(int expectedCount) throws Exception {
        waitUntil(() -> api.getStartCount() >= expectedCount);
        waitForScriptCalls(2);
        assertThat(api.getStartCount()).isEqualTo(expectedCount);
    }

    void waitForScriptCalls(int count) throws Exception {
        long expectedCount = admin.getScriptCallCount() + count;
        waitUntil(() -> admin.getScriptCallCount() >= expectedCount);
    }

    /** Waits until leases and windows of this duration have expired, by Redis's clock. */
    void waitForExpiry(Duration duration) throws Exception {
        long endMicros = admin.getMicros() + duration.toNanos() / 1000;
        waitUntil(() -> admin.getMicros() > endMicros);
    }

    private static String readDocumentedAcl() {
        try {
            Matcher acl = Pattern.compile("`(~inflight[^`]+)`").matcher(Files.readString(Path.of("README.md")));
            assertThat(acl.find()).isTrue();
            return acl.group(1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void waitUntil(Callable<Boolean> condition) throws Exception {
        for (int pollCount = 0; !condition.call(); pollCount++) {
            assertThat(pollCount).as("polls of a condition that is still false").isLessThan(6000);
            Thread.sleep(5);
        }
    }
}
