package dev.inflight.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PlanCommandTest {
    private static final String JOB = "plan --calls 100 --limit 100 --latency p50=100ms,p99=100ms --format json ";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --rate 100/min                                   | 59.5 | .rate(100, Duration.ofMinutes(1))
            --rate 100/min --burst 50                        | 30.1 | .rate(100, Duration.ofMinutes(1), 50)
            --rate 100/h                                     | 0.1  | .rate(100, Duration.ofHours(1))
            --rate 100/h --burst 1                           | 3564 | .rate(100, Duration.ofHours(1), 1)
            --budget 6000/min --weight 40                    | 39.7 | .map(inputs, input -> call(input))
            --budget 6000/min --weight 40 --actual-weight 10 | 10.0 | Operations.withActualWeight(
            --budget 6000/min --weight 40 --budget-burst 2000 | 20.1 | .budget(6000, Duration.ofMinutes(1), 2000)
            """)
    void quotaOptionsDetermineTheTimeAndTheCode(String options, double expectedSeconds, String expectedCode) {
        JsonNode plan = JsonMapper.shared()
                .readTree(Invocation.of((JOB + options).split(" ")).out());

        assertThat(plan.at("/strategies/0/medianSeconds").asDouble()).isCloseTo(expectedSeconds, withinPercentage(1));
        assertThat(plan.at("/java").asString()).contains(expectedCode);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --burst 5                                  | --burst requires --rate
            --rate 9/s --budget-burst 5                | --budget-burst requires --budget
            --rate 9/s --burst 10                      | --burst must be from 1 to 9, but was 10
            --rate 9/s --burst 0                       | --burst must be from 1 to 9, but was 0
            --actual-weight 5                          | --actual-weight requires both
            --budget 9/s --weight 5 --actual-weight 10 | --actual-weight must be above 0 and at most the budget of 9
            --budget 9/s --weight 5 --actual-weight NaN | --actual-weight must be above 0
            """)
    void anInvalidQuotaOptionIsRejected(String options, String expectedMessage) {
        Invocation result = Invocation.of((JOB + options).split(" "));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.err()).contains(expectedMessage).hasLineCount(1);
    }
}
