package dev.inflight.correctness;

import dev.inflight.contender.Runner;
import dev.inflight.testing.Await;
import dev.inflight.workload.Operation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;

/** One job of any contender, started on a separate thread because some contenders block their caller. */
final class BackgroundJob implements AutoCloseable {
    final CompletableFuture<List<Integer>> result = new CompletableFuture<>();
    final Thread callerThread;
    final FutureTask<?> runInvocation;

    private final Runner runner;
    private volatile CompletableFuture<List<Integer>> job;

    @SuppressWarnings("FutureReturnValueIgnored")
    BackgroundJob(Runner runner, List<Integer> inputs, Operation operation) {
        this.runner = runner;
        runInvocation = new FutureTask<>(() -> {
            try {
                job = runner.run(inputs, operation);
                job.whenComplete(this::completeResult);
            } catch (Throwable thrown) {
                completeResult(null, thrown);
            }
            return null;
        });
        callerThread = new Thread(runInvocation);
        callerThread.setDaemon(true);
        callerThread.start();
    }

    private void completeResult(List<Integer> results, Throwable error) {
        if (error == null) {
            result.complete(results);
        } else {
            result.completeExceptionally(error);
        }
    }

    /** Cancels the future that the contender returned. */
    void cancel() {
        job.cancel(true);
    }

    boolean completesWith(List<Integer> expected, Duration timeout) {
        return Await.tryWaitUntil(timeout, result::isDone)
                && !result.isCompletedExceptionally()
                && result.join().equals(expected);
    }

    @Override
    public void close() {
        callerThread.interrupt();
        runner.close();
    }
}
