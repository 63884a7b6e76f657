package dev.inflight.ab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.gate.Comparison;
import dev.inflight.gate.Finding;
import dev.inflight.gate.Verdict;
import dev.inflight.result.Fixtures;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

class SequentialAbTestTest {
    private static final IntToDoubleFunction STEADY = cycleCosts(100, 101);
    private static final IntToDoubleFunction SLOW = cycleCosts(160, 161);
    private static final IntToDoubleFunction NOISY = cycleCosts(70, 140);
    private static final int NO_LIMIT = 10_000;

    private ScriptedVariant base;
    private ScriptedVariant next;

    @Test
    void aQuietRowStopsAtTheFirstAnalysisAndANoisyOneAtTheLast() throws Exception {
        Map<String, IntToDoubleFunction> both = Map.of("quiet", STEADY, "noisy", NOISY);
        Comparison comparison = runAbTest(both, both, NO_LIMIT);

        assertThat(comparison.getExitCode()).isZero();
        assertThat(comparison.warnings()).isEmpty();
        assertThat(next.getForkCount("quiet")).isEqualTo(3);
        assertThat(next.getForkCount("noisy")).isEqualTo(21).isEqualTo(base.getForkCount("noisy"));
    }

    @Test
    void aRegressionIsConfirmedOnMoreForks() throws Exception {
        Comparison comparison = runAbTest(Map.of("a", STEADY, "b", STEADY), Map.of("a", SLOW, "b", STEADY), NO_LIMIT);

        assertThat(comparison.getExitCode()).isOne();
        assertThat(comparison.warnings()).isEmpty();
        assertThat(next.getForkCount("a")).isEqualTo(5);
        assertThat(next.getForkCount("b")).isEqualTo(3);
    }

    @Test
    void twoJitModesThatSplitByChanceAreNoRegression() throws Exception {
        Comparison comparison = runAbTest(
                Map.of("modes", fork -> fork < 3 || fork % 2 == 0 ? 100 : 115),
                Map.of("modes", fork -> fork < 3 || fork % 2 == 0 ? 115 : 100),
                NO_LIMIT);

        assertThat(comparison.getExitCode()).isZero();
        assertThat(next.getForkCount()).isGreaterThan(3);
    }

    @Test
    void aSlowdownInNoiseIsProvenAtALaterAnalysis() throws Exception {
        IntToDoubleFunction noisy = cycleCosts(92, 108);
        Comparison comparison =
                runAbTest(Map.of("a", noisy), Map.of("a", fork -> 1.2 * noisy.applyAsDouble(fork)), NO_LIMIT);

        assertThat(comparison.findings()).extracting(Finding::verdict).containsExactly(Verdict.REGRESSION);
        assertThat(next.getForkCount()).isEqualTo(13);
    }

    @Test
    void theBudgetStopsForksAndGoesToUnconfirmedRegressionsFirst() throws Exception {
        Comparison comparison = runAbTest(Map.of("a", STEADY, "noisy", NOISY), Map.of("a", SLOW, "noisy", NOISY), 8);

        assertThat(next.getForkCount("a")).isEqualTo(5);
        assertThat(next.getForkCount("noisy")).isEqualTo(3);
        assertThat(comparison.warnings()).singleElement().asString().contains("ran out with 1 row undecided;");
    }

    @Test
    void largeRegressionsWithoutBudgetForConfirmationRemainAndAreNotCalledUndecided() throws Exception {
        Comparison comparison = runAbTest(Map.of("a", STEADY, "b", STEADY), Map.of("a", SLOW, "b", SLOW), 6);

        assertThat(comparison.getExitCode()).isOne();
        assertThat(comparison.warnings())
                .singleElement()
                .asString()
                .contains("2 slowdowns not confirmed")
                .doesNotContain("undecided");
    }

    @Test
    void aSlowdownThatTwoModesCouldExplainIsNoRegressionUntilItIsConfirmed() throws Exception {
        Map<String, IntToDoubleFunction> slower = Map.of("a", cycleCosts(115, 116));
        Comparison outOfBudget = runAbTest(Map.of("a", STEADY), slower, 3);
        assertThat(outOfBudget.getExitCode()).isEqualTo(3);
        assertThat(outOfBudget.findings()).singleElement().satisfies(row -> {
            assertThat(row.verdict()).isEqualTo(Verdict.UNCLEAR);
            assertThat(row.note()).contains("not confirmed");
        });
        assertThat(outOfBudget.warnings()).singleElement().asString().contains("--budget");

        assertThat(runAbTest(Map.of("a", STEADY), slower, 5).getExitCode()).isOne();
    }

    @Test
    void aRegressionThatRemainsIsListedBeforeOneThatIsNotConfirmed() throws Exception {
        Comparison comparison =
                runAbTest(Map.of("a", STEADY, "b", STEADY), Map.of("a", cycleCosts(115, 116), "b", SLOW), 6);
        assertThat(comparison.getExitCode()).isOne();
        assertThat(comparison.findings())
                .extracting(Finding::verdict)
                .containsExactly(Verdict.REGRESSION, Verdict.UNCLEAR);
    }

    @Test
    void withNoBudgetEveryBenchmarkStillGetsOneFork() throws Exception {
        Comparison comparison = runAbTest(Map.of("a", STEADY, "b", STEADY), Map.of("a", SLOW, "b", STEADY), 0);

        assertThat(next.getForkCount()).isEqualTo(2);
        assertThat(comparison.getExitCode()).isEqualTo(3);
        assertThat(comparison.warnings().get(0)).contains("2 rows undecided");
    }

    @Test
    void aRowThatFailsIsNotRunAgainAndFailsTheGateOnlyInNew() throws Exception {
        Map<String, IntToDoubleFunction> healthy = Map.of("a", STEADY, "b", STEADY);
        Map<String, IntToDoubleFunction> flaky = Map.of("a", STEADY, "b", fork -> fork == 0 ? 100 : Double.NaN);
        assertThat(runAbTest(healthy, flaky, NO_LIMIT).failures()).containsExactly("In NEW, b failed: threw");
        assertThat(next.getForkCount("a")).isEqualTo(3);

        assertThat(runAbTest(Map.of("a", fork -> Double.NaN), Map.of("a", STEADY), NO_LIMIT)
                        .getExitCode())
                .isZero();
    }

    private static IntToDoubleFunction cycleCosts(double... costs) {
        return fork -> costs[fork % costs.length];
    }

    /** The budget is in pairs of forks. */
    private Comparison runAbTest(
            Map<String, IntToDoubleFunction> before, Map<String, IntToDoubleFunction> after, int budget)
            throws Exception {
        base = new ScriptedVariant(before);
        next = new ScriptedVariant(after);
        return new SequentialAbTest(
                        base,
                        next,
                        Fixtures.createGate(5),
                        () -> Duration.ofSeconds(budget - next.getForkCount() - 1L),
                        new Random(1),
                        step -> {})
                .run(3);
    }
}
