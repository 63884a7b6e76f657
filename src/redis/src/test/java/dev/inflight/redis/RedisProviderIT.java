package dev.inflight.redis;

import static dev.inflight.spi.AttemptReport.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.spi.AnnouncedQuota;
import dev.inflight.spi.AttemptReport;
import dev.inflight.spi.AttemptStatus;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.Permit;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.RateConfig;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What one provider's reports do to another's grants. */
class RedisProviderIT extends RedisFixture {
    private static final LimitConfig BUDGET =
            new LimitConfig(100, List.of(new RateConfig(100, DAY.toNanos(), 100, true)), false);
    private static final LimitConfig IN_FLIGHT = new LimitConfig(100, List.of(), false);

    @ParameterizedTest
    @CsvSource({"10, 9", "50, 5", "80, 2", "9223372036854775807, 0"})
    void theActualWeightReplacesTheEstimate(long actualWeight, int expectedCount) throws Exception {
        reportAndClose(BUDGET, 50, new AttemptReport(AttemptStatus.SUCCEEDED, 0, actualWeight, List.of()));

        assertThat(acquirePermits(createProvider(connectStore(), BUDGET), 20, 10))
                .hasSize(expectedCount);
    }

    @ParameterizedTest
    @CsvSource({"REQUESTS, false, 22", "REQUESTS, true, 30", "WEIGHT, false, 1", "CONCURRENCY, false, 40"})
    void anAnnouncedQuotaBindsOtherProcesses(AnnouncedQuota.Unit unit, boolean continuous, int expectedCount)
            throws Exception {
        AnnouncedQuota quota = new AnnouncedQuota("a:{b}", unit, 40, 30, DAY.toNanos(), continuous);
        reportAndClose(IN_FLIGHT, 1, new AttemptReport(AttemptStatus.SUCCEEDED, 0, UNKNOWN, List.of(quota)));

        assertThat(acquirePermits(createProvider(connectStore(), IN_FLIGHT), 60, 10))
                .hasSize(expectedCount);
    }

    @ParameterizedTest
    @ValueSource(longs = {20, 36 * 365})
    void aResetOfOver25HoursIsNotAwaitedAndDoesNotKeepTheKey(long resetDays) throws Exception {
        AnnouncedQuota quota =
                new AnnouncedQuota("a", AnnouncedQuota.Unit.REQUESTS, 40, 0, resetDays * DAY.toNanos(), false);
        reportAndClose(IN_FLIGHT, 1, new AttemptReport(AttemptStatus.SUCCEEDED, 0, UNKNOWN, List.of(quota)));

        assertThat(acquirePermits(createProvider(connectStore(), IN_FLIGHT), 1, 1))
                .hasSize(1);
        assertThat(admin.getCommands().ttl(KEY)).isLessThan(2 * DAY.toSeconds());
    }

    @Test
    void aProcessIsCappedNearTheMeanOfTheAdaptiveEstimates() {
        LimitConfig adaptive = new LimitConfig(Integer.MAX_VALUE, List.of(), true);
        RedisLimitStore store = connectStore();
        for (int[] estimateAndExpected : new int[][] {{4, 4}, {36, 22}}) {
            int estimate = estimateAndExpected[0];
            PermitRequest request = new PermitRequest(
                    Collections.nCopies(estimate, 1L), 100, false, estimate, Double.POSITIVE_INFINITY);

            assertThat(acquirePermits(createProvider(store, adaptive), request)).hasSize(estimateAndExpected[1]);
        }
    }

    @Test
    void clientsThatLeftDoNotStayInTheState() throws Exception {
        RedisLimitStore store = closeAfterTest(
                RedisLimitStore.builder().lease(Duration.ofMillis(500)).connect(server.getUri()));
        acquirePermits(createProvider(store, IN_FLIGHT), 1, 1);
        long initialSize = admin.getCommands().hstrlen(KEY, "state");
        for (int index = 0; index < 100; index++) {
            acquirePermits(createProvider(store, IN_FLIGHT), 1, 1)
                    .forEach(permit -> permit.release(AttemptReport.SUCCEEDED));
        }
        assertThat(admin.getCommands().hstrlen(KEY, "state")).isGreaterThan(2 * initialSize);

        waitUntil(() -> admin.getCommands().hstrlen(KEY, "state") < 1.2 * initialSize);
    }

    private void reportAndClose(LimitConfig config, long weight, AttemptReport report) throws Exception {
        try (RedisLimitStore store = connectStore()) {
            Permit permit =
                    acquirePermits(createProvider(store, config), 1, weight).getFirst();
            permit.markStarted();
            // The start is logged by an earlier report than the release.
            waitForScriptCalls(1);
            permit.release(report);
        }
    }

    private static Client createProvider(RedisLimitStore store, LimitConfig config) {
        Semaphore available = new Semaphore(0);
        return new Client(store.createProvider(NAME, null, config, available::release), available);
    }

    private static List<Permit> acquirePermits(Client client, int count, long weight) {
        return acquirePermits(
                client,
                new PermitRequest(
                        Collections.nCopies(count, weight), count, false, Integer.MAX_VALUE, Double.POSITIVE_INFINITY));
    }

    /** Returns the first grant, or none after three exchanges, each of which runs {@code onAvailable} twice. */
    private static List<Permit> acquirePermits(Client client, PermitRequest request) {
        List<Permit> permits = client.provider().acquire(request).join().permits();
        for (int count = 0; count < 6 && permits.isEmpty(); count++) {
            client.available().acquireUninterruptibly();
            permits = client.provider().acquire(request).join().permits();
        }
        return permits;
    }

    private record Client(PermitProvider provider, Semaphore available) {}
}
