package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.inflight.KeyedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What processes share while Redis works, and the contract of a shared limit. */
@SuppressWarnings("FutureReturnValueIgnored")
class RedisLimitIT extends RedisFixture {
    @Test
    void processesShareInFlightEqually() {
        startJobs(connectLimits(3, SharedLimit.builder().inFlight(7)), 70, 50).join();

        assertThat(api.getPeak()).isEqualTo(7);
        assertThat(api.getMaxShareDeviation()).isLessThan(0.2);
    }

    @Test
    void aProcessThatHoldsEveryPermitGivesANewcomerItsShare() throws Exception {
        List<SharedLimit> limits = connectLimits(2, SharedLimit.builder().inFlight(8));
        startJob(limits.getFirst(), 0, 10_000, 30);
        waitUntil(() -> api.getStartCount() > 30);
        startJob(limits.getLast(), 1, 80, 30).join();

        assertThat(api.getPeak()).isEqualTo(8);
        assertThat(api.getMaxShareDeviation()).isLessThan(0.2);
    }

    @Test
    void aDistantProcessGetsItsShareOfARate() throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().rate(20, SECOND);
        SharedLimit near = createLimit(builder);
        RedisLimitStore distantStore = closeAfterTest(
                RedisLimitStore.connect(startProxy(Duration.ofMillis(20)).getUri()));
        startJobs(List.of(near, builder.withStore(distantStore, NAME).build()), 30, 1)
                .join();

        assertThat(api.getMaxWindowWeight(SECOND)).isLessThanOrEqualTo(20);
        assertThat(api.getMaxShareDeviation()).isLessThan(0.2);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 6000, 10_000})
    void noWindowExceedsTheRateBeforeOrAfterAnIdleTime(int ratePerSecond) throws Exception {
        Duration period = Duration.ofMillis(200);
        List<SharedLimit> limits = createLimits(3, SharedLimit.builder().rate(ratePerSecond / 5, period));
        for (int round = 0; round < 2; round++) {
            startJobs(limits, ratePerSecond / 5, 0).join();
            waitForExpiry(period);
        }

        assertThat(api.getMaxWindowWeight(period)).isLessThanOrEqualTo(ratePerSecond / 5);
    }

    @Test
    void theStoreReadsNoWallClockThatCouldBeSkewed() throws Exception {
        for (String className : List.of("RedisPermitProvider", "StoreSession", "ScriptRequest", "RedisClock")) {
            try (var input = RedisLimitStore.class.getResourceAsStream(className + ".class")) {
                assertThat(new String(input.readAllBytes(), StandardCharsets.ISO_8859_1))
                        .doesNotContain("currentTimeMillis", "java/time/Instant", "java/time/Clock");
            }
        }
    }

    @Test
    void aDailyQuotaSurvivesARestartOfTheProcess() throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().rate(1, DAY);
        try (RedisLimitStore store = connectStore()) {
            startJob(builder.withStore(store, NAME).build(), 0, 1, 0).join();
        }
        startJob(createLimit(builder), 1, 1, 0);

        assertStartCountStays(1);
        assertThat(admin.getCommands().ttl(KEY)).isBetween(DAY.toSeconds(), DAY.toSeconds() + 600);
    }

    @Test
    void processesThatNeverCloseLoseNoneOfADailyQuota() throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().rate(3000, DAY);
        for (int process = 0; process < 2; process++) {
            LoopbackProxy proxy = startProxy(Duration.ZERO);
            SharedLimit limit =
                    builder.withStore(connectStore(proxy.getUri()), NAME).build();
            startJob(limit, process, 1000, 0).join();
            proxy.close();
        }
        startJob(createLimit(builder), 2, 1001, 0);

        assertStartCountStays(3000);
    }

    @Test
    void aRateAloneCostsOneScriptCallForEachSparseCall() throws Exception {
        SharedLimit limit = createLimit(SharedLimit.builder().rate(1000, DAY));
        for (int index = 0; index < 50; index++) {
            limit.call(() -> CompletableFuture.completedFuture(0)).join();
        }

        // A stall of a loaded machine can add a renewal.
        assertThat(admin.getScriptCallCount()).isBetween(50L, 55L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void oneExchangeServesManyCallsOfARateThatBinds(int processCount) throws Exception {
        String uri = startProxy(Duration.ofMillis(50)).getUri();
        SharedLimit.Builder builder = SharedLimit.builder().rate(500, SECOND);
        List<SharedLimit> limits = IntStream.range(0, processCount)
                .mapToObj(_ -> builder.withStore(connectStore(uri), NAME).build())
                .toList();
        startJobs(limits, 1200 / processCount, 0).join();

        assertThat(api.getMaxWindowWeight(SECOND)).isLessThanOrEqualTo(500);
        assertThat(admin.getScriptCallCount()).isLessThan(1200 / 4);
    }

    @Test
    void aSlotServesTheNextCallOfEveryRunMethodWithoutARoundTrip() throws Exception {
        Strategy pool = Strategy.pool(createInFlightLimit(
                20, connectStore(startProxy(Duration.ofMillis(20)).getUri())));
        List<Integer> inputs = Collections.nCopies(600, 0);
        pool.map(inputs, input -> api.call(input, 1, Duration.ofMillis(10))).join();
        pool.forEachOutcome(inputs, input -> api.call(input, 1, Duration.ofMillis(10)), _ -> {})
                .join();

        assertThat(api.getPeak()).isEqualTo(20);
        assertThat(admin.getScriptCallCount()).isLessThan(30);
    }

    @Test
    void reservationsUseAQuotaExactly() throws Exception {
        List<SharedLimit> limits = createLimits(3, SharedLimit.builder().rate(30_000, DAY));
        startJobs(limits, 9000, 0).join();
        startJob(limits.getFirst(), 0, 4000, 0);

        assertStartCountStays(30_000);
        assertThat(admin.getScriptCallCount()).isLessThan(10_000);
    }

    @Test
    void aRerunFromACheckpointUsesQuotaOnlyForTheRemainingInputs(@TempDir Path directory) throws Exception {
        SharedLimit.Builder builder = SharedLimit.builder().inFlight(4).rate(50, DAY);
        for (int inputCount : new int[] {30, 50}) {
            Strategy.pool(createLimit(builder))
                    .withCheckpoint(directory.resolve("checkpoint"), (Integer input) -> input.toString(), () -> {})
                    .forEach(IntStream.range(0, inputCount).boxed().toList(), _ -> api.call(0, 1, Duration.ofMillis(2)))
                    .join();
        }
        startJob(createLimit(builder), 1, 1, 0);

        assertStartCountStays(50);
        assertThat(api.getPeak()).isLessThanOrEqualTo(4);
    }

    @Test
    void allPartsAreChargedTogetherOrNotAtAll() throws Exception {
        List<SharedLimit> limits =
                createLimits(2, SharedLimit.builder().inFlight(1).rate(3, DAY).budget(30, DAY));
        holdPermits(limits.getFirst(), 1);
        for (int index = 0; index < 5; index++) {
            CompletableFuture<Integer> denied = limits.getLast().call(10, () -> api.call(1, 10, Duration.ZERO));
            waitForScriptCalls(1);
            denied.cancel(true);
        }
        heldCallsEnd.complete(null);
        List.of(14L, 15L, 0L)
                .forEach(weight -> limits.getLast().call(weight, () -> api.call(1, weight, Duration.ZERO)));

        assertStartCountStays(3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void generatedLimitsHoldForEveryPart(int seed) {
        Random random = new Random(seed);
        Duration period = Duration.ofMillis(100);
        int inFlight = random.nextInt(1, 12);
        int rate = random.nextInt(10, 40);
        int budget = random.nextInt(100, 300);
        SharedLimit.Builder builder = SharedLimit.builder()
                .inFlight(inFlight)
                .rate(rate, period, random.nextInt(1, rate))
                .budget(budget, period, random.nextInt(1, budget));
        createLimits(3, builder).stream()
                .map(limit -> Strategy.pool(limit)
                        .<Long>weighing(weight -> weight)
                        .map(
                                random.longs(40, 0, 30).boxed().toList(),
                                weight -> api.call(0, weight, Duration.ofMillis(weight / 5))))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(api.getPeak()).isLessThanOrEqualTo(inFlight);
        assertThat(api.getMaxWindowWeight(period)).isLessThanOrEqualTo(budget);
    }

    @Test
    void lightCallsDoNotStarveAHeavyOne() throws Exception {
        Duration period = Duration.ofMillis(200);
        List<SharedLimit> limits = createLimits(2, SharedLimit.builder().budget(20, period, 20));
        CompletableFuture<?> lightJob = startJob(limits.getFirst(), 0, 2000, 0);
        waitUntil(() -> api.getStartCount() > 30);
        limits.getLast().call(20, () -> api.call(1, 20, Duration.ZERO)).join();

        assertThat(lightJob).isNotDone();
        assertThat(api.getMaxWindowWeight(period)).isEqualTo(20);
    }

    @Test
    void aServersPauseReachesEveryProcess() throws Exception {
        List<SharedLimit> limits = createLimits(2, SharedLimit.builder().inFlight(5));
        holdPermits(limits.getLast(), 1);
        Strategy.pool(limits.getFirst())
                .map(List.of(0), _ -> CompletableFuture.failedFuture(new ThrottledException(Duration.ofSeconds(20))));
        waitUntil(() -> limits.getLast().getStats().pausedUntil().isPresent());
        startJob(limits.getLast(), 1, 1, 0);
        startJob(createLimit(SharedLimit.builder().inFlight(5)), 2, 1, 0);

        assertStartCountStays(1);
    }

    @Test
    void theStrictestLiveConfigurationApplies() throws Exception {
        SharedLimit oldLimit = createInFlightLimit(2, connectWithShortLease(server.getUri()));
        SharedLimit newLimit = createInFlightLimit(5, connectWithShortLease(server.getUri()));
        holdPermits(oldLimit, 1);
        Strategy.pool(newLimit).map(Collections.nCopies(9, 1), input -> api.call(input, 1, new CompletableFuture<>()));
        assertStartCountStays(2);
        assertThat(newLimit.limit()).isEqualTo(2);

        heldCallsEnd.complete(null);
        assertStartCountStays(6);
        assertThat(newLimit.limit()).isEqualTo(5);
    }

    @Test
    void aRaisedRateKeepsWhatWasUsed() throws Exception {
        SharedLimit limit = createLimit(SharedLimit.builder().rate(3, DAY));
        startJob(limit, 0, 9, 0);
        assertStartCountStays(3);
        limit.setRate(5, DAY);

        assertStartCountStays(5);
    }

    @Test
    void joiningAndClosingLeaveOthersPermitsAlone() throws Exception {
        holdPermits(createInFlightLimit(2, connectStore()), 2);
        CompletableFuture<?> closedJob;
        try (RedisLimitStore store = connectStore()) {
            closedJob = startJob(createInFlightLimit(2, store), 1, 1, 0);
            assertStartCountStays(2);
        }
        assertThat(closedJob)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withMessageContaining("is closed");
        startJob(createInFlightLimit(2, connectStore()), 2, 1, 0);

        assertStartCountStays(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void scriptCallsGrowWithPermitsAndNotWithProcessesOrWaiters(int processCount) throws Exception {
        List<SharedLimit> limits =
                createLimits(processCount, SharedLimit.builder().inFlight(4));
        holdPermits(limits.getFirst(), 4);
        for (int index = 0; index < 10_000; index++) {
            limits.get(index % processCount).call(() -> api.call(0, 1, Duration.ofMillis(5)));
        }
        assertStartCountStays(4);
        assertThat(admin.getScriptCallCount()).isLessThan(30L * processCount);
        heldCallsEnd.complete(null);
        waitUntil(() -> api.getStartCount() > 400);

        assertThat(admin.getScriptCallCount()).isLessThan(4L * api.getStartCount());
        assertThat(api.getPeak()).isEqualTo(4);
    }

    @Test
    void namesAndKeysAreData() throws Exception {
        RedisLimitStore store = connectStore();
        List<String> texts = List.of("a", "a:b", "b:a", "b", "{a}", "%3a;", ":", "\ud800", "?", "\0\r\n", "名");
        for (String name : texts) {
            KeyedLimit<String> limit =
                    SharedLimit.builder().rate(1, DAY).withStore(store, name).buildPerKey();
            texts.forEach(key -> limit.call(key, () -> api.call(0, 1, Duration.ZERO)));
        }

        waitUntil(() -> api.getStartCount() == texts.size() * texts.size());
    }

    @Test
    void processesShareTheLimitOfEachKey() {
        List<CompletableFuture<?>> jobs = new ArrayList<>();
        for (int process = 0; process < 2; process++) {
            KeyedLimit<Integer> limit = SharedLimit.builder()
                    .inFlight(2)
                    .withStore(connectStore(), NAME)
                    .buildPerKey();
            jobs.add(Strategy.pool(50)
                    .perKey((Integer input) -> input % 3, limit)
                    .map(IntStream.range(0, 60).boxed().toList(), _ -> api.call(0, 1, Duration.ofMillis(30))));
        }
        jobs.forEach(CompletableFuture::join);

        assertThat(api.getPeak()).isEqualTo(6);
    }

    @Test
    void idleKeysLeaveRedisAndTheProcess() throws Exception {
        KeyedLimit<Integer> limit = SharedLimit.builder()
                .inFlight(1)
                .withStore(connectWithShortLease(server.getUri()), NAME)
                .buildPerKey();
        Strategy.pool(64)
                .perKey((Integer input) -> input, limit)
                .forEach(IntStream.range(0, 12_000).boxed().toList(), CompletableFuture::completedFuture)
                .join();

        assertThat(Integer.parseInt(limit.toString().replaceAll("\\D", ""))).isLessThan(11_000);
        waitUntil(() -> admin.getCommands().dbsize() == 0);
    }

    @Test
    void waitersAreServedByPriorityAndThenInArrivalOrder() throws Exception {
        SharedLimit limit = createInFlightLimit(1, connectStore());
        holdPermits(limit, 1);
        List<Integer> order = new CopyOnWriteArrayList<>();
        for (int input : List.of(0, 1, 12, 3)) {
            limit.withPriority(input / 10).call(() -> CompletableFuture.completedFuture(order.add(input)));
        }
        heldCallsEnd.complete(null);
        waitUntil(() -> order.size() == 4);

        assertThat(order).containsExactly(12, 0, 1, 3);
    }

    @Test
    void raisingTheLimitStartsWaitersAndLoweringItCancelsNothing() throws Exception {
        SharedLimit limit = createInFlightLimit(1, connectStore());
        CompletableFuture<?> job =
                Strategy.pool(limit).map(Collections.nCopies(9, 0), input -> api.call(input, 1, heldCallsEnd));
        limit.setLimit(3);
        assertStartCountStays(3);
        limit.setLimit(1);
        heldCallsEnd.complete(null);

        assertThat(job).succeedsWithin(Duration.ofSeconds(20));
    }

    @Test
    void noFailureOrCancellationLeaksOrDuplicatesAPermit() throws Exception {
        SharedLimit limit = createInFlightLimit(3, connectStore());
        for (int index = 0; index < 50; index++) {
            limit.call(() -> CompletableFuture.failedFuture(new IllegalStateException("failed stage")));
            limit.call(() -> {
                throw new IllegalStateException("thrown by the operation");
            });
            limit.call(() -> new CompletableFuture<Integer>()).cancel(true);
            Strategy.pool(limit)
                    .map(List.of(1, 2), _ -> new CompletableFuture<Integer>())
                    .cancel(true);
        }
        Strategy.pool(createInFlightLimit(3, connectStore()))
                .map(Collections.nCopies(9, 0), input -> api.call(input, 1, heldCallsEnd));

        assertStartCountStays(3);
    }

    @Test
    void badOptionsAreRejectedWithoutThePassword() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisLimitStore.connect("redis://user:se cret@127.0.0.1"))
                .withMessageContaining("uri must be")
                .withMessageNotContaining("cret")
                .withNoCause();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisLimitStore.builder().lease(Duration.ZERO))
                .withMessageContaining("lease");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RedisLimitStore.builder().withLocalFallback(0))
                .withMessageContaining("processCount");
    }

    /** Returns limits that Redis already knows. */
    private List<SharedLimit> connectLimits(int count, SharedLimit.Builder builder) {
        List<SharedLimit> limits = createLimits(count, builder);
        limits.forEach(
                limit -> limit.call(() -> CompletableFuture.completedFuture(0)).join());
        return limits;
    }
}
