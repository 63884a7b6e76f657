package dev.inflight.simulation;

import static dev.inflight.contender.KeyedContender.KEY_LIMIT_INSIDE;
import static dev.inflight.contender.KeyedContender.NESTED_REDUCERS;
import static dev.inflight.contender.KeyedContender.NESTED_SEMAPHORES;
import static dev.inflight.contender.KeyedContender.PER_KEY;
import static dev.inflight.contender.KeyedContender.REACTOR_GROUP_BY;
import static dev.inflight.contender.KeyedContender.REACTOR_GROUP_BY_UNBOUNDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.inflight.contender.KeyedContender;
import dev.inflight.contender.KeyedSettings;
import dev.inflight.contender.Runner;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.KeyPattern;
import dev.inflight.workload.KeyedInputs;
import dev.inflight.workload.KeyedOperation;
import dev.inflight.workload.Threads;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The job of {@code KeyedBenchmark}, on the simulated clock. */
class KeyedTest {
    private static final int LIMIT = 50;
    private static final int PER_HOST = 4;

    @Test
    void theIdealStartsAnInputPastASaturatedKey() {
        // Key 0 ends at 10 and 20 ms. Key 1 runs concurrently, and ends at 1 and 3 ms.
        KeyedInputs inputs = new KeyedInputs(Delays.ofMillis(10, 10, 1, 2), List.of(0, 0, 1, 1));
        assertThat(KeyedIdeal.of(inputs, 2, 1)).isEqualTo(new KeyedIdeal(20_000_000, 8_500_000));
        assertThat(KeyedRun.of(NESTED_REDUCERS, inputs, 2, 1)).contains(new KeyedRun(20_000_000, 8_500_000, 2, 1));
    }

    @ParameterizedTest
    @EnumSource
    void everyContenderThatFinishesReachesAndKeepsTheLimits(KeyPattern pattern) {
        for (KeyedContender contender :
                List.of(PER_KEY, KEY_LIMIT_INSIDE, NESTED_REDUCERS, REACTOR_GROUP_BY_UNBOUNDED)) {
            KeyedRun run = runJob(contender, pattern);
            assertThat(run.peak()).as(contender.getLabel()).isBetween(PER_HOST + 1, LIMIT);
            assertThat(run.getPeakPerKey()).as(contender.getLabel()).isBetween(2, PER_HOST);
        }
    }

    @ParameterizedTest
    @EnumSource
    void perKeyMatchesTheIdeal(KeyPattern pattern) {
        KeyedIdeal ideal = KeyedIdeal.of(createInputs(pattern), LIMIT, PER_HOST);
        KeyedRun actual = runJob(PER_KEY, pattern);
        assertThat(actual.finishNanos()).isCloseTo(ideal.finishNanos(), withinPercentage(1));
        assertThat(actual.meanNanosToResult()).isCloseTo(ideal.meanNanosToResult(), withinPercentage(1));
    }

    @Test
    void aSlowKeyDelaysTheOthersOnlyWithTheKeyLimitInsideThePool() {
        assertThat(runJob(KEY_LIMIT_INSIDE, KeyPattern.SLOW).meanNanosToResult())
                .isGreaterThan(2 * runJob(PER_KEY, KeyPattern.SLOW).meanNanosToResult());
    }

    @Test
    void groupByHangsOnlyWithMoreKeysThanItRunsAtATime() {
        KeyedInputs fortyKeys = createInputs(KeyPattern.EVEN);
        assertThat(REACTOR_GROUP_BY.hangsOn(fortyKeys, LIMIT, PER_HOST)).isTrue();
        assertThat(REACTOR_GROUP_BY.hangsOn(fortyKeys, 40 * PER_HOST, PER_HOST)).isFalse();
    }

    @Test
    void nestedSemaphoresKeepBothLimits() throws Exception {
        KeyedInputs inputs = createInputs(KeyPattern.ZIPF);
        ScheduledExecutorService timer = Threads.createTimer();
        FakeOperation fake = new FakeOperation(timer, input -> 200_000);
        KeyedOperation operation = new KeyedOperation(fake, inputs, System::nanoTime);
        try (Runner runner = NESTED_SEMAPHORES.open(new KeyedSettings(10, 2, inputs::getKey))) {
            assertThat(runner.run(inputs.delays().getInputs(), operation).get())
                    .isEqualTo(inputs.delays().getInputs());
        } finally {
            timer.shutdownNow();
        }
        assertThat(fake.getProbe().getPeak()).isLessThanOrEqualTo(10);
        assertThat(operation.getPeakPerKey()).isLessThanOrEqualTo(2);
    }

    private static KeyedRun runJob(KeyedContender contender, KeyPattern pattern) {
        return KeyedRun.of(contender, createInputs(pattern), LIMIT, PER_HOST).orElseThrow();
    }

    private static KeyedInputs createInputs(KeyPattern pattern) {
        return pattern.draw(Distribution.LOGNORMAL.getLatency(), 2000, Delays.SEED);
    }
}
