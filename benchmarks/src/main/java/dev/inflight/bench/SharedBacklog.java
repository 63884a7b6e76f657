package dev.inflight.bench;

import dev.inflight.workload.Operation;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;

/** A {@link Backlog} for a contender that starts operations on another thread. One thread still completes them all. */
final class SharedBacklog implements Operation {
    private record Pending(CompletableFuture<Integer> stage, Integer result) {}

    private final Queue<Pending> stages = new ConcurrentLinkedQueue<>();

    @Override
    public CompletableFuture<Integer> apply(Integer input) {
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        stages.add(new Pending(stage, input));
        return stage;
    }

    void completeUntilDone(Future<?> job) throws InterruptedException {
        while (!job.isDone()) {
            Pending oldest = stages.poll();
            if (oldest != null) {
                oldest.stage.complete(oldest.result);
            } else if (Thread.interrupted()) {
                throw new InterruptedException();
            } else {
                Thread.onSpinWait();
            }
        }
    }
}
