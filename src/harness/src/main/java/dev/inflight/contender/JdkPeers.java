package dev.inflight.contender;

import dev.inflight.workload.Operation;
import dev.inflight.workload.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import java.util.stream.Gatherers;

/** The peers that need only the JDK. */
final class JdkPeers {
    private JdkPeers() {}

    /** The threads outlive a job, as they would in a service, so their start is not timed. */
    static Runner openThreadPool(Settings settings) {
        ExecutorService executor =
                Executors.newFixedThreadPool(settings.limit(), Threads.createDaemonFactory("worker"));
        return new Runner() {
            @Override
            public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation operation) throws Exception {
                List<Callable<Integer>> tasks = new ArrayList<>(inputs.size());
                for (Integer input : inputs) {
                    tasks.add(() -> awaitResult(operation.apply(input)));
                }
                return collectResults(executor.invokeAll(tasks));
            }

            @Override
            public void close() {
                executor.shutdownNow();
            }
        };
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    static Runner openSemaphore(Settings settings) {
        return (inputs, operation) -> {
            Semaphore permits = new Semaphore(settings.limit());
            BiConsumer<Object, Throwable> release = (_, _) -> permits.release();
            List<Future<Integer>> calls = new ArrayList<>(inputs.size());
            for (Integer input : inputs) {
                permits.acquire();
                CompletableFuture<Integer> call = operation.apply(input);
                call.whenComplete(release);
                calls.add(call);
            }
            return collectResults(calls);
        };
    }

    /** The permit is acquired before the thread is created, so that waiting inputs cost no thread and start in order. */
    static Runner openVirtualThreads(Settings settings) {
        return (inputs, operation) -> {
            ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
            try {
                Semaphore permits = new Semaphore(settings.limit());
                List<Future<Integer>> calls = new ArrayList<>(inputs.size());
                for (Integer input : inputs) {
                    permits.acquire();
                    calls.add(executor.submit(() -> {
                        try {
                            return awaitResult(operation.apply(input));
                        } finally {
                            permits.release();
                        }
                    }));
                }
                return collectResults(calls);
            } finally {
                executor.shutdownNow();
            }
        };
    }

    static Runner openMapConcurrent(Settings settings) {
        return (inputs, operation) -> CompletableFuture.completedFuture(inputs.stream()
                .gather(Gatherers.<Integer, Integer>mapConcurrent(
                        settings.limit(), input -> awaitResult(operation.apply(input))))
                .toList());
    }

    /** Blocks until {@code call} completes. These peers cancel by an interrupt, so an interrupt cancels {@code call}. */
    static Integer awaitResult(Future<Integer> call) {
        try {
            return call.get();
        } catch (InterruptedException e) {
            call.cancel(true);
            Thread.currentThread().interrupt();
            throw new CompletionException(e);
        } catch (ExecutionException e) {
            throw new CompletionException(e.getCause());
        }
    }

    static CompletableFuture<List<Integer>> collectResults(List<Future<Integer>> calls)
            throws InterruptedException, ExecutionException {
        List<Integer> results = new ArrayList<>(calls.size());
        for (Future<Integer> call : calls) {
            results.add(call.get());
        }
        return CompletableFuture.completedFuture(results);
    }
}
