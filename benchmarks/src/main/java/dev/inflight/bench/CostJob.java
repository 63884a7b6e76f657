package dev.inflight.bench;

import dev.inflight.contender.Runner;
import dev.inflight.workload.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.IterationParams;

/** A job of calls without delay. Only each iteration's last job is verified: a fixture would cost more than a short job. */
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@SuppressWarnings("NullAway.Init") // JMH's fixtures set the fields.
public abstract class CostJob extends AverageTimeBenchmark {
    @Param("20")
    public int limit;

    final ScheduledExecutorService timer = Threads.createTimer();
    boolean keepsResults = true;
    List<Integer> inputs;
    List<Integer> results;
    Runner runner;

    private Watchdog watchdog;

    @Setup(Level.Iteration)
    public void startWatchdog(IterationParams iteration) {
        watchdog =
                Watchdog.start(Duration.ofMillis(iteration.getTime().convertTo(TimeUnit.MILLISECONDS) + inputs.size()));
    }

    @TearDown(Level.Iteration)
    public void verifyResults() {
        watchdog.close();
        Checks.verifyOrder(keepsResults ? inputs : List.of(), results);
    }

    @TearDown(Level.Trial)
    public void tearDownTrial() {
        runner.close();
        timer.shutdownNow();
    }
}
