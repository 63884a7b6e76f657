package dev.inflight.workload;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** An asynchronous call. The workload's operations return their input, so that order can be checked. */
@FunctionalInterface
public interface Operation extends Function<Integer, CompletableFuture<Integer>> {}
