package dev.inflight.bench;

import dev.inflight.suite.SecondaryMetric;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The suite's JMH settings, which a subclass may override. Without warm-up, a fork measures one job on the timer. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(3)
@Warmup(iterations = 0)
@Measurement(iterations = 1, time = 50, timeUnit = TimeUnit.MILLISECONDS)
public abstract class AverageTimeBenchmark {
    static final SecondaryMetric TIME_OVER_BEST =
            SecondaryMetric.ofRatio("timeOverBest", "over best", "{}× the best time");
}
