package dev.inflight.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.inflight.Strategy;
import dev.inflight.contender.Runner;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.SimulatedClock;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LowerBoundRunnerTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 20, 1000})
    void schedulesLikeAPool(int limit) {
        Delays delays = Delays.draw(Distribution.LOGNORMAL.getLatency(), 200, Delays.SEED);
        SimulatedClock clock = new SimulatedClock();
        var job = new LowerBoundRunner(limit).run(delays.getInputs(), new FakeOperation(clock, delays::getNanos));
        clock.runUntilDone(job);

        assertThat(job).isCompletedWithValue(delays.getInputs());
        assertThat(clock.getNanos()).isEqualTo(delays.getIdealNanos(limit));
    }

    @Test
    void allocatesNoMoreThanMap() throws Exception {
        assertThat(measureAllocatedBytes(new LowerBoundRunner(20)))
                .isPositive()
                .isLessThanOrEqualTo(measureAllocatedBytes(Strategy.pool(20)::map));
    }

    /** Takes the minimum over several jobs, since the first one also loads classes. */
    private static long measureAllocatedBytes(Runner runner) throws Exception {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        List<Integer> inputs = IntStream.range(0, 1000).boxed().toList();
        long minBytes = Long.MAX_VALUE;
        for (int jobIndex = 0; jobIndex < 3; jobIndex++) {
            long startBytes = threads.getCurrentThreadAllocatedBytes();
            Backlog backlog = new Backlog();
            var job = runner.run(inputs, backlog);
            backlog.completeAll();
            minBytes = Math.min(minBytes, threads.getCurrentThreadAllocatedBytes() - startBytes);
            assertThat(job).isCompletedWithValue(inputs);
        }
        return minBytes;
    }
}
