package dev.inflight.bench;

import dev.inflight.contender.Runner;
import dev.inflight.workload.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The harness's own cost. It creates the stages and stores their results without a callback, as it knows when they complete. */
record Baseline(Completion completion, int limit, Executor timer) implements Runner {
    @Override
    public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) {
        Integer[] results = new Integer[inputs.size()];
        CompletableFuture<Void> job = CompletableFuture.completedFuture(null);
        if (completion == Completion.COMPLETE) {
            Arrays.setAll(results, index -> operation.apply(inputs.get(index)).join());
        } else if (operation instanceof Backlog backlog) {
            for (int from = 0; from < results.length; from += Math.min(limit, results.length)) {
                CompletableFuture<?>[] stages = startGroup(inputs, from, operation);
                backlog.completeAll();
                storeResults(stages, results, from);
            }
        } else {
            job = runOnTimer(inputs, operation, results);
        }
        return job.thenApply(done -> Arrays.asList(results));
    }

    /** The timer runs its tasks in order, so one that is queued behind a group finds that group complete. */
    private CompletableFuture<Void> runOnTimer(List<Integer> inputs, Operation operation, Integer[] results) {
        CompletableFuture<Void> job = new CompletableFuture<>();
        timer.execute(new Runnable() {
            private CompletableFuture<?>[] stages = {};
            private int from;

            @Override
            public void run() {
                storeResults(stages, results, from);
                from += stages.length;
                if (from == results.length) {
                    job.complete(null);
                } else {
                    stages = startGroup(inputs, from, operation);
                    timer.execute(this);
                }
            }
        });
        return job;
    }

    private CompletableFuture<?>[] startGroup(List<Integer> inputs, int from, Operation operation) {
        CompletableFuture<?>[] stages = new CompletableFuture<?>[Math.min(limit, inputs.size() - from)];
        Arrays.setAll(stages, index -> operation.apply(inputs.get(from + index)));
        return stages;
    }

    private static void storeResults(CompletableFuture<?>[] stages, Integer[] results, int from) {
        for (int index = 0; index < stages.length; index++) {
            results[from + index] = (Integer) stages[index].join();
        }
    }
}
