package dev.inflight.ab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A shell simulates JMH, and {@code sleep} for a fork that hangs. The test, not a clock, triggers the timeout. */
@DisabledOnOs(OS.WINDOWS)
@Timeout(120)
class JmhProcessIT {
    private static final int FORKS_UNTIL_THE_HANG = 3;

    private int waitCount;

    @Test
    void theTimeoutRestartsWithEachForkAndFailsOnlyTheHungOne() throws Exception {
        JmhLog log = JmhProcess.run(
                List.of("sh", "-c", """
                for fork in true true "sleep 600" true; do
                  echo "# Benchmark: a.B.m"
                  echo "# Parameters: (fork = $fork, n = 1)"
                  sh -c "echo '# Fork: 1 of 1'; exec $fork" || echo "<forked VM failed with exit code $?>"
                done
                echo "# Run complete."
                """),
                () -> waitCount++ == FORKS_UNTIL_THE_HANG ? Duration.ZERO : Duration.ofMinutes(1));

        assertThat(log.getFailures()).containsExactly(entry("a.B.m fork=sleep 600, n=1", "the fork timed out"));
        assertThat(log.lines()).endsWith("# Run complete.");
    }
}
