package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.KeyedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A limit whose permits take a round trip of 1 ms. */
class RemoteLimitTest {
    private final ScriptedServer server = new ScriptedServer();
    private final SimulatedStore store = new SimulatedStore(server.clock, 1);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneRoundTripServesManyInputsOfAJob(boolean listens) {
        Strategy pool = Strategy.pool(server.createLimitBuilder()
                .inFlight(10_000)
                .withStore(store, "api")
                .build());
        List<Integer> inputs = createInputs(10_000);

        server.clock.runUntilDone(
                listens ? pool.forEachOutcome(inputs, server, _ -> {}) : pool.forEach(inputs, server));

        assertThat(server.requests.size()).isEqualTo(10_000);
        assertThat(store.requestCount).isLessThan(100);
    }

    @Test
    void aBindingLimitStaysNearlyFull() {
        server.setScript(_ -> successAfter(50));
        SharedLimit limit =
                server.createLimitBuilder().inFlight(20).withStore(store, "api").build();

        server.awaitResult(Strategy.pool(limit).forEach(createInputs(2000), server));

        assertThat(server.getPeak()).isEqualTo(20);
        assertThat(server.clock.getNanos()).isLessThan(5300 * MILLISECOND_NANOS);
    }

    @Test
    void keysThatWaitHoldNoSlotAndCauseFewRequests() {
        KeyedLimit<Integer> hosts = server.createLimitBuilder()
                .rate(1, ofSeconds(1))
                .withStore(store, "hosts")
                .buildPerKey();

        server.awaitResult(
                Strategy.pool(5).perKey((Integer input) -> input % 200, hosts).forEach(createInputs(1000), server));

        assertThat(server.clock.getNanos()).isLessThan(5500 * MILLISECOND_NANOS);
        assertThat(store.requestCount).isLessThan(4000);
    }
}
