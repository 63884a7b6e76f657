package dev.inflight.view;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EstimateTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1.7321 | 0.071  | 1.73× ± 0.08
            1.7321 | 0.31   | 1.7× ± 0.4
            1.7321 | 0.151  | 1.73× ± 0.16
            2.9312 | 0.0004 | 2.93× ± 0.01
            132.4  | 26     | 130× ± 30
            5812   | 3      | 5,810× ± 10
            -2.34  | 4.2    | -2× ± 5
            214    | 2500   | 200× ± 2,500
            0      | 0      | 0.00× ± 0.00
            1.7321 | NaN    | 1.7×
            NaN    | 1      | ''
            """)
    void printsOnlyTheDigitsThatTheIntervalSupports(double value, double margin, String expected) {
        assertThat(new Estimate(value, margin).format("×")).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2066773 | 1002385 | 2,100,000 | 49%
            99.004  | 0.02    | 99        | 0.1%
            1234    | 0       | 1,234     | 0.0%
            3.09    | 0.61    | 3.1       | 20%
            400     | NaN     | 400       | ''
            """)
    void roundsAnAmountToItsIntervalAndAMarginUp(double value, double margin, String amount, String percent) {
        assertThat(new Estimate(value, margin).formatAmount()).isEqualTo(amount);
        assertThat(new Estimate(value, margin).formatRelativeMargin()).isEqualTo(percent);
    }

    @Test
    void propagatesBothMargins() {
        assertThat(new Estimate(200, 6).divideBy(new Estimate(100, 4))).isEqualTo(new Estimate(2, 0.1));
        assertThat(new Estimate(200, 3).subtract(new Estimate(100, 4))).isEqualTo(new Estimate(100, 5));
    }
}
