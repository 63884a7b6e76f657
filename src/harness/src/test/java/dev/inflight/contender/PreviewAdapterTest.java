package dev.inflight.contender;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.inflight.workload.Delays;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;

/** Runs without {@code --enable-preview}. */
class PreviewAdapterTest {
    @Test
    void onlyStructuredTaskScopeNeedsAJvmOption() {
        assertThat(Arrays.stream(Contender.values())
                        .filter(contender -> !contender.getJvmOptions().isEmpty()))
                .containsExactly(Contender.STRUCTURED_TASK_SCOPE);
    }

    @Test
    @EnabledOnJre(JRE.JAVA_25)
    void openingWithoutTheOptionNamesIt() {
        Settings settings = new Settings(1, new SimulatedClock(), Duration.ZERO, Delays.ofMillis());
        assertThat(Contender.STRUCTURED_TASK_SCOPE.findSkipReason()).isEmpty();
        assertThatIllegalStateException()
                .isThrownBy(() -> Contender.STRUCTURED_TASK_SCOPE.open(settings))
                .withMessageContaining("--enable-preview");
    }

    @Test
    void isSkippedOnALaterRelease() {
        assertThat(new PreviewAdapter("StructuredTaskScopeAdapter").findSkipReason(26))
                .contains("uses a preview API of Java 25, which Java 26 cannot load");
    }

    @Test
    void isSkippedIfTheBuildExcludedItsClass() {
        assertThat(new PreviewAdapter("ExcludedAdapter").findSkipReason(25))
                .contains("uses a preview API of Java 25, and the jar was built on another JDK");
    }
}
