package dev.inflight.ab;

import dev.inflight.result.JmhResults;
import dev.inflight.result.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** BASE or NEW, as a source of forks. A fork that exceeds its {@code timeout} counts as failed. */
interface Variant {
    List<String> getBenchmarks();

    /** Runs one fork of each row of {@code benchmark}, and returns the rows that succeeded. */
    List<Key> discoverRows(String benchmark, Duration timeout) throws IOException, InterruptedException;

    /** Runs one more fork of {@code row}, and returns whether it succeeded. */
    boolean runFork(Key row, Duration timeout) throws IOException, InterruptedException;

    /** The forks and the failures so far, as a complete run. */
    JmhResults getResults();
}
