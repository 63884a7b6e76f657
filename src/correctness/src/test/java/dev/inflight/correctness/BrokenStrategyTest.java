package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.Strategy;
import dev.inflight.contender.Runner;
import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Verifies that the assertions of {@link OrderAndLimitContract} can fail. */
class BrokenStrategyTest {
    private static final int LIMIT = 3;
    private static final List<Integer> EXPECTED_RESULTS =
            ManualOperation.createInputs(OrderAndLimitContract.INPUT_COUNT);

    @Test
    void detectsAnExceededLimit() {
        assertThatThrownBy(() ->
                        OrderAndLimitContract.verify(Strategy.allAtOnce()::map, LIMIT, EXPECTED_RESULTS, Await.TIMEOUT))
                .hasMessageContaining("the peak in flight");
    }

    @Test
    void detectsAnUnreachedLimit() {
        assertThatThrownBy(() -> OrderAndLimitContract.verify(
                        Strategy.pool(LIMIT - 1)::map, LIMIT, EXPECTED_RESULTS, Await.QUIET_PERIOD))
                .hasMessageContaining("the limit is reached");
    }

    @Test
    void detectsReorderedResults() {
        List<Integer> completionOrder = new ArrayList<>();
        Runner reordering = (inputs, operation) -> Strategy.pool(LIMIT)
                .forEachOutcome(inputs, operation, outcome -> completionOrder.add(outcome.value()))
                .thenApply(done -> completionOrder);

        assertThatThrownBy(() -> OrderAndLimitContract.verify(reordering, LIMIT, EXPECTED_RESULTS, Await.TIMEOUT))
                .hasMessageContaining("the results' order");
    }
}
