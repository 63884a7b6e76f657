package dev.inflight.view;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderingTest {
    @ParameterizedTest
    @CsvSource({
        "102, 0.1, TIED",
        "104, 0.1, SLOWER",
        "104, 5, TIED",
        "104, 7, UNDECIDED",
        "100, 48, UNDECIDED",
        "80, 6, FASTER",
        "140, NaN, UNDECIDED",
        "160, NaN, SLOWER"
    })
    void comparesWithAnExactTimeOf100(double time, double margin, Ordering expected) {
        assertThat(Ordering.of(new Estimate(time, margin), new Estimate(100, 0)))
                .isEqualTo(expected);
    }
}
