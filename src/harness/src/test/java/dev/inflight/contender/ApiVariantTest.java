package dev.inflight.contender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.workload.Delays;
import dev.inflight.workload.Probe;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Verifies that each timed variant runs the whole job. */
class ApiVariantTest {
    private static final int LIMIT = 5;

    @ParameterizedTest
    @EnumSource
    void callsEachInputOnceWithinTheLimit(ApiVariant variant) throws Exception {
        Delays delays = Delays.ofMillis(new double[200]);
        Probe probe = new Probe();
        BlockingQueue<Runnable> completions = new LinkedBlockingQueue<>();
        try (Runner runner = variant.open(new Settings(LIMIT, new SimulatedClock(), Duration.ofSeconds(1), delays))) {
            CompletableFuture<List<Integer>> job = runner.run(delays.getInputs(), input -> {
                probe.recordStart();
                CompletableFuture<Integer> call = new CompletableFuture<>();
                completions.add(() -> {
                    probe.recordEnd();
                    call.complete(input);
                });
                return call;
            });
            for (int index = 0; index < delays.size(); index++) {
                // The cost benchmark gives the other variants a queue that is not thread-safe.
                Runnable next = completions.poll(variant.usesLibraryThread() ? 30 : 0, TimeUnit.SECONDS);
                assertThat(next).as("call %d has started", index).isNotNull();
                next.run();
            }
            assertThat(job.get(30, TimeUnit.SECONDS)).isEqualTo(delays.getInputs());
        }
        assertThat(probe.getCallCount()).isEqualTo(delays.size());
        assertThat(probe.getPeak()).isEqualTo(LIMIT);
    }
}
