package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.KeyedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RestoreArgs;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lost replies, lost state and an unreachable Redis. */
@SuppressWarnings("FutureReturnValueIgnored")
class RedisFaultIT extends RedisFixture {
    private static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);

    @Test
    void aCallOfThreeLeasesKeepsItsPermit() {
        startJobs(List.of(createShortLeaseLimit(1)), 1, 0).join();
        CompletableFuture<?> longCall = startJob(createShortLeaseLimit(1), 0, 1, 3 * SHORT_LEASE.toMillis());
        startJob(createShortLeaseLimit(1), 1, 20, 10).join();
        longCall.join();

        assertThat(api.getPeak()).isOne();
    }

    @Test
    void aReleaseAfterTheLeaseFreesNothing() throws Exception {
        LoopbackProxy proxy = startProxy(Duration.ZERO);
        holdPermits(createInFlightLimit(1, connectWithShortLease(proxy.getUri())), 1);
        proxy.setDropsReplies(true);
        Strategy.pool(createShortLeaseLimit(1))
                .map(List.of(1, 1), input -> api.call(input, 1, new CompletableFuture<>()));
        waitUntil(() -> api.getStartCount() == 2);
        heldCallsEnd.complete(null);
        proxy.setDropsReplies(false);
        proxy.closeConnections();

        assertStartCountStays(2);
    }

    @Test
    void droppedRepliesLeaveTheCountExact() throws Exception {
        LoopbackProxy proxy = startProxy(Duration.ZERO);
        SharedLimit limit = SharedLimit.builder()
                .inFlight(2)
                .rate(60, DAY)
                .withStore(closeAfterTest(RedisLimitStore.connect(proxy.getUri())), NAME)
                .build();
        startJob(limit, 0, 70, 20);
        for (int round = 1; round <= 4; round++) {
            int startCount = 8 * round;
            waitUntil(() -> api.getStartCount() >= startCount);
            int droppedCount = proxy.getDroppedReplyCount();
            proxy.setDropsReplies(true);
            waitUntil(() -> proxy.getDroppedReplyCount() > droppedCount);
            proxy.closeConnections();
            proxy.setDropsReplies(false);
        }

        assertStartCountStays(60);
        assertThat(api.getPeak()).isEqualTo(2);
    }

    @Test
    void scriptFlushAndADroppedSubscriptionFailNoInput() throws Exception {
        CompletableFuture<?> jobs =
                startJobs(createLimits(2, SharedLimit.builder().inFlight(3)), 100, 10);
        waitUntil(() -> api.getStartCount() > 20);
        admin.getCommands().scriptFlush();
        waitUntil(() -> api.getStartCount() > 40);
        assertThat(admin.getCommands().clientKill(KillArgs.Builder.typePubsub()))
                .isPositive();
        jobs.join();

        assertThat(api.getPeak()).isEqualTo(3);
    }

    @Test
    void aRestartWithoutPersistenceDoesNotGrantHeldPermitsAgain() throws Exception {
        holdPermits(createInFlightLimit(2, connectStore()), 2);
        CompletableFuture<?> job = startJob(createInFlightLimit(2, connectStore()), 1, 4, 0);
        assertStartCountStays(2);
        server.restart();
        waitForExpiry(LEASE.multipliedBy(2));
        assertStartCountStays(2);
        heldCallsEnd.complete(null);
        job.join();

        assertThat(api.getPeak()).isEqualTo(2);
    }

    @Test
    void aDeletedKeyIsRestoredWithItsUsedQuota() throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().inFlight(2).rate(40, DAY);
        List<SharedLimit> limits = List.of(
                builder.withStore(connectWithShortLease(server.getUri()), NAME).build(),
                builder.withStore(connectWithShortLease(server.getUri()), NAME).build());
        startJobs(limits, 40, 20);
        waitUntil(() -> api.getStartCount() > 20);
        assertThat(admin.getCommands().del(KEY)).isOne();
        waitUntil(() -> api.getStartCount() >= 24);
        waitForExpiry(SHORT_LEASE.multipliedBy(2));

        assertThat(api.getStartCount()).isLessThanOrEqualTo(40);
        assertThat(api.getPeak()).isEqualTo(2);
    }

    @Test
    void aReplicaThatLagsDoesNotGrantAQuotaAgain() throws Exception {
        SharedLimit limit = SharedLimit.builder()
                .rate(6, DAY)
                .withStore(connectWithShortLease(server.getUri()), NAME)
                .build();
        startJob(limit, 0, 1, 20).join();
        byte[] staleState = admin.getCommands().dump(KEY);
        startJob(limit, 0, 3, 20).join();
        admin.getCommands()
                .restore(KEY, staleState, RestoreArgs.Builder.ttl(DAY).replace());
        startJob(limit, 0, 9, 0);

        assertStartCountStays(6);
    }

    @Test
    void aJobWaitsForARedisThatStartsLater() throws Exception {
        server.kill();
        SharedLimit limit = createShortLeaseLimit(2);
        CompletableFuture<List<Integer>> job = startJob(limit, 0, 5, 0);
        waitUntil(() -> limit.getStats().waiting() > 0);
        assertThat(api.getStartCount()).isZero();
        server.restart();

        assertThat(job.join()).hasSize(5);
    }

    @Test
    void waitersFailAfterTheTimeoutWithTheAddressButNotThePassword() {
        server.kill();
        String address = "127.0.0.1:" + server.getPort();
        RedisLimitStore store = closeAfterTest(
                RedisLimitStore.builder().timeout(Duration.ofMillis(300)).connect("redis://user:secret@" + address));
        var job = Strategy.pool(createInFlightLimit(2, store))
                .map(List.of(0, 1), input -> api.call(input, 1, Duration.ZERO));

        assertThat(job)
                .failsWithin(TEST_TIMEOUT)
                .withThrowableThat()
                .havingCause()
                .isInstanceOf(RedisLimitException.class)
                .withMessageContaining(address)
                .withMessageNotContaining("secret");
        assertThat(job.progress().started()).isZero();
        assertThat(job.progress().failed()).isZero();
    }

    @Test
    void waitersForAReleaseTimeOutWhenRedisGoesDown() throws Exception {
        RedisLimitStore store = closeAfterTest(
                RedisLimitStore.builder().timeout(Duration.ofSeconds(2)).connect(server.getUri()));
        SharedLimit limit = createInFlightLimit(1, store);
        holdPermits(createInFlightLimit(1, connectStore()), 1);
        CompletableFuture<?> job = startJob(limit, 1, 1, 0);
        assertStartCountStays(1);
        server.kill();

        assertThat(job).failsWithin(TEST_TIMEOUT).withThrowableThat().withCauseInstanceOf(RedisLimitException.class);
    }

    @Test
    void stopAndCancelEndJobsWhileRedisStalls() throws Exception {
        LoopbackProxy proxy = startProxy(Duration.ZERO);
        proxy.setDropsReplies(true);
        SharedLimit limit = createInFlightLimit(2, connectWithShortLease(proxy.getUri()));
        var stopped = Strategy.pool(limit).mapOutcomes(List.of(0, 1), input -> api.call(input, 1, Duration.ZERO));
        var cancelled = Strategy.pool(limit).map(List.of(0, 1), input -> api.call(input, 1, Duration.ZERO));
        waitUntil(() -> proxy.getDroppedReplyCount() > 0);
        stopped.stop();
        cancelled.cancel(true);

        waitUntil(() -> stopped.ledger().isDone() && cancelled.ledger().isDone());
        assertThat(limit.getStats().waiting()).isZero();
    }

    @Test
    void theFallbackRunsAShareOfTheLimitUntilRedisIsBack() throws Exception {
        server.kill();
        RedisLimitStore store = closeAfterTest(RedisLimitStore.builder()
                .timeout(Duration.ofMillis(200))
                .withLocalFallback(3)
                .connect(server.getUri()));
        Strategy.pool(createInFlightLimit(6, store))
                .map(Collections.nCopies(9, 0), input -> api.call(input, 1, heldCallsEnd));
        waitUntil(() -> api.getStartCount() >= 2);
        assertThat(api.getStartCount()).isEqualTo(2);
        server.restart();

        assertStartCountStays(6);
    }

    @Test
    void stateInALaterFormatIsRefusedAndLeftAlone() {
        admin.getCommands().hset(KEY, "version", "3");

        assertThat(startJob(createShortLeaseLimit(1), 0, 1, 0))
                .failsWithin(TEST_TIMEOUT)
                .withThrowableThat()
                .withMessageContaining("later inflight-redis");
        assertThat(admin.getCommands().hkeys(KEY)).containsExactly("version");
    }

    @Test
    void aRestartFromASnapshotOlderThanALeaseDoesNotGrantAQuotaAgain() throws Exception {
        SharedLimit limit = SharedLimit.builder()
                .rate(100, DAY)
                .withStore(connectWithShortLease(server.getUri()), NAME)
                .build();
        startJob(limit, 0, 10, 0).join();
        admin.getCommands().save();
        waitForExpiry(SHORT_LEASE);
        startJob(limit, 0, 40, 0).join();
        server.restart();
        startJob(limit, 0, 100, 0);

        assertStartCountStays(100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void leasesThatLookExpiredAfterARestartFreeNoSlots(boolean newProcessAsksFirst) throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().inFlight(4).rate(1000, DAY);
        LoopbackProxy proxy = startProxy(Duration.ZERO);
        holdPermits(builder.withStore(connectStore(proxy.getUri()), NAME).build(), 2);
        SharedLimit other = builder.withStore(
                        connectStore(newProcessAsksFirst ? proxy.getUri() : server.getUri()), NAME)
                .build();
        holdPermits(other, 2);
        admin.getCommands().save();
        waitForExpiry(LEASE);
        proxy.setDropsReplies(true);
        server.restart();
        startJob(newProcessAsksFirst ? createLimit(builder) : other, 1, 4, 0);
        waitForScriptCalls(1);
        proxy.setDropsReplies(false);
        proxy.closeConnections();
        waitForExpiry(LEASE);

        assertStartCountStays(4);
    }

    @Test
    void aQuotaThatFormat1StoredStillCountsAndItsProcessesAreRefused() throws Exception {
        // An inflight-redis 0.2.0 client with rate(10, DAY), which asks for 7 permits and then reports their start.
        String client = "old:1 %d 1000000 0 0 0 0 2147483647 1 c86400000000 86400000000 10 10 0 0 0 0 0 0 0 0 0 0 0 0 ";
        assertThat(runFormat1Script(client.formatted(1) + "7 0 0 0 0 0 0 1 7 1"))
                .startsWith(7L);
        runFormat1Script(client.formatted(2) + "0 0 0 0 0 0 0 0");
        startJob(createLimit(SharedLimit.builder().rate(10, DAY)), 0, 10, 0);

        assertStartCountStays(3);
        assertThat(runFormat1Script(client.formatted(3) + "1 0 0 0 0 0 0 1 1 1"))
                .containsExactly(-1L);
    }

    @Test
    void aMissingPermissionFailsAtOnceAndNamesTheCause() {
        admin.getCommands()
                .aclSetuser("app", AclSetuserArgs.Builder.on().nopass().allCommands());
        RedisLimitStore store = closeAfterTest(
                RedisLimitStore.builder().timeout(DAY).connect(server.getUri().replace("//", "//app:any@")));

        assertThat(startJob(createInFlightLimit(1, store), 0, 1, 0))
                .failsWithin(TEST_TIMEOUT)
                .withThrowableThat()
                .withMessageContaining("NOPERM");
    }

    @Test
    void aFullRedisIsNamedAsTheCause() {
        admin.getCommands().configSet("maxmemory", "1");
        RedisLimitStore store =
                closeAfterTest(RedisLimitStore.builder().timeout(LEASE).connect(server.getUri()));

        assertThat(startJob(createInFlightLimit(1, store), 0, 1, 0))
                .failsWithin(TEST_TIMEOUT)
                .withThrowableThat()
                .withMessageContaining("OOM")
                .withMessageNotContaining("did not answer");
    }

    @Test
    void newKeysDoNotWaitForTheTimeoutAgainDuringAFallback() {
        server.kill();
        RedisLimitStore store = closeAfterTest(
                RedisLimitStore.builder().timeout(SECOND).withLocalFallback(1).connect(server.getUri()));
        KeyedLimit<Integer> limit =
                SharedLimit.builder().inFlight(1).withStore(store, NAME).buildPerKey();
        // One timeout for each key would exceed this test's own.
        for (int key = 0; key < 200; key++) {
            limit.call(key, () -> api.call(0, 1, Duration.ZERO)).join();
        }

        assertThat(api.getStartCount()).isEqualTo(200);
    }

    @Test
    void anEvictingPolicyIsLoggedOnce() {
        List<LogRecord> warnings = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger(RedisLimitStore.class.getName());
        logger.setFilter(warning -> !warnings.add(warning));
        closeAfterTest(() -> logger.setFilter(null));
        KeyedLimit<Integer> limit = SharedLimit.builder()
                .rate(1, DAY)
                .withStore(connectStore(), NAME)
                .buildPerKey();
        limit.call(0, () -> CompletableFuture.completedFuture(0)).join();
        assertThat(warnings).isEmpty();
        admin.getCommands().configSet(Map.of("maxmemory", "1gb", "maxmemory-policy", "volatile-lru"));
        List.of(1, 2)
                .forEach(key -> limit.call(key, () -> CompletableFuture.completedFuture(0))
                        .join());

        assertThat(warnings)
                .singleElement()
                .matches(warning -> warning.getMessage().contains("maxmemory-policy"));
    }

    private List<Long> runFormat1Script(String arguments) throws IOException {
        byte[] script = Files.readAllBytes(Path.of("src/test/resources/limit-format1.lua"));
        return admin.getCommands().eval(script, ScriptOutputType.MULTI, new String[] {KEY}, arguments.split(" ", -1));
    }

    private SharedLimit createShortLeaseLimit(int inFlight) {
        return createInFlightLimit(inFlight, connectWithShortLease(server.getUri()));
    }
}
