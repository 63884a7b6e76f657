package dev.inflight.contender;

import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs a job and returns its results in input order. An instance may run many jobs, one at a time. */
@FunctionalInterface
public interface Runner extends AutoCloseable {
    /** A contender that is not {@link Trait#NON_BLOCKING} may block in this method, and must then respond to an interrupt. */
    CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) throws Exception;

    /** Terminates the threads, if any, that are kept between jobs. */
    @Override
    default void close() {}
}
