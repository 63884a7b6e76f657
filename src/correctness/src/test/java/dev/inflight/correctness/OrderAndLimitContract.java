package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Runner;
import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;

/** The contract of every contender: results in input order, one call per input, and a peak equal to the limit. */
final class OrderAndLimitContract {
    static final int INPUT_COUNT = 12;

    private OrderAndLimitContract() {}

    static void verify(Runner runner, int expectedPeak, List<Integer> expectedResults, Duration timeout) {
        ManualOperation operation = new ManualOperation();
        try (BackgroundJob job =
                new BackgroundJob(runner, ManualOperation.createInputs(INPUT_COUNT), operation::apply)) {
            assertThat(Await.tryWaitUntil(timeout, () -> operation.startedInputs.size() >= expectedPeak))
                    .as("the limit is reached")
                    .isTrue();
            Await.tryWaitUntil(Await.QUIET_PERIOD, () -> operation.startedInputs.size() > expectedPeak);
            Await.waitUntil("the job completes", () -> {
                // Newest first, so that completion order is not input order.
                operation.getPendingInputs().stream()
                        .max(Comparator.naturalOrder())
                        .ifPresent(operation::succeed);
                return job.result.isDone();
            });
            assertThat(operation.counter.getPeak()).as("the peak in flight").isEqualTo(expectedPeak);
            assertThat(job.result.join()).as("the results' order").isEqualTo(expectedResults);
            assertThat(operation.startedInputs)
                    .containsExactlyInAnyOrderElementsOf(ManualOperation.createInputs(INPUT_COUNT));
        }
    }
}
