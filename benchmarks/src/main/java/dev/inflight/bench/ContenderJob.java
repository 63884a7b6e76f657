package dev.inflight.bench;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;

/** A {@link TimedJob} that runs the contender named by the subclass's parameter {@code contender}. */
public abstract class ContenderJob extends TimedJob {
    @Benchmark
    public List<Integer> job() throws Exception {
        return awaitResults(runner.run(inputs, operation));
    }
}
