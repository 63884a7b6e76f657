package dev.inflight.bench;

import dev.inflight.workload.Operation;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;

/** An operation whose stages the calling thread completes later, in FIFO order, as an event loop would. */
final class Backlog implements Operation {
    private final ArrayDeque<CompletableFuture<Integer>> stages = new ArrayDeque<>();
    private final ArrayDeque<Integer> results = new ArrayDeque<>();

    @Override
    public CompletableFuture<Integer> apply(Integer input) {
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        stages.add(stage);
        results.add(input);
        return stage;
    }

    void completeAll() {
        while (!stages.isEmpty()) {
            stages.remove().complete(results.remove());
        }
    }
}
