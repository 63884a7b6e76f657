package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.getError;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Users of a shared limit share nothing else, with its defaults and on real threads. */
@SuppressWarnings("FutureReturnValueIgnored")
class IsolationTest {
    private final ManualOperation operation = new ManualOperation();
    private final SharedLimit limit = SharedLimit.of(1);
    private final ThreadLocal<String> currentUser = new InheritableThreadLocal<>();
    private final CompletableFuture<Void> callbackEntered = new CompletableFuture<>();
    private final CompletableFuture<Void> callbackReleased = new CompletableFuture<>();

    @AfterEach
    void releaseCallback() {
        callbackReleased.complete(null);
    }

    @Test
    void aWaiterInheritsNeitherTheThreadNorTheThreadLocalsOfTheReleaser() {
        Strategy.pool(limit).map(createInputs(1), operation);
        Supplier<CompletableFuture<List<?>>> captureContext =
                () -> completedFuture(Arrays.asList(Thread.currentThread(), currentUser.get()));
        CompletableFuture<List<List<?>>> job = Strategy.pool(limit).map(createInputs(1), input -> captureContext.get());
        CompletableFuture<List<?>> call = limit.call(captureContext);
        currentUser.set("the first job's user");
        operation.succeed(0);
        for (List<?> context : List.of(job.join().get(0), call.join())) {
            assertThat(context.get(0)).isNotSameAs(Thread.currentThread());
            assertThat(context.get(1)).isNull();
        }
    }

    @Test
    void aJobOfInfiniteCacheHitsBlocksNeitherAnotherJobNorTheTimeoutThread() {
        CompletableFuture<?> holder = limit.call(() -> operation.apply(0));
        Iterable<Integer> infiniteInputs = () -> Stream.generate(() -> 0).iterator();
        Job<Integer, ?, ?> cacheHitJob =
                Strategy.pool(limit).forEach(infiniteInputs, CompletableFuture::completedFuture);
        try {
            holder.orTimeout(1, TimeUnit.NANOSECONDS);
            Await.waitUntil(
                    "1000 cache hits succeed", () -> cacheHitJob.progress().succeeded() > 1000);
            assertThat(new CompletableFuture<>().completeOnTimeout(1, 1, TimeUnit.NANOSECONDS))
                    .succeedsWithin(Await.TIMEOUT);
            assertThat(Strategy.pool(limit).map(createInputs(9), CompletableFuture::completedFuture))
                    .succeedsWithin(Await.TIMEOUT);
        } finally {
            cacheHitJob.cancel(true);
        }
    }

    @Test
    void aCallbackMayJoinACallThatWasQueuedBehindIt() {
        CompletableFuture<Integer> first = limit.call(() -> operation.apply(0));
        CompletableFuture<List<Integer>> second = Strategy.pool(limit).map(List.of(1), operation);
        CompletableFuture<Integer> third = limit.call(() -> completedFuture(2));
        CompletableFuture<?> joined = CompletableFuture.allOf(first.thenRun(third::join), second.thenRun(third::join));
        runOnNewThread(() -> operation.succeed(0));
        Await.waitUntil("input 1 starts", () -> operation.startedInputs.contains(1));
        runOnNewThread(() -> operation.succeed(1));
        assertThat(joined).succeedsWithin(Await.TIMEOUT);
    }

    @Test
    void aSlowListenerHoldsNoPermitOfACompletedStage() {
        limit.setLimit(2);
        Strategy.pool(limit).forEachOutcome(createInputs(9), operation, outcome -> blockInCallback());
        assertPermitsAreReleasedWhileCallbackBlocks();
    }

    @Test
    void aSlowIteratorHoldsNoPermitOfACompletedStage() {
        limit.setLimit(2);
        Iterable<Integer> slow = () -> Stream.iterate(0, input -> input < 9, input -> {
                    if (input == 1) {
                        blockInCallback();
                    }
                    return input + 1;
                })
                .iterator();
        runOnNewThread(() -> Strategy.pool(limit).map(slow, operation));
        callbackEntered.join();
        assertPermitsAreReleasedWhileCallbackBlocks();
    }

    @Test
    void aBusyExecutorHoldsNoPermit() {
        List<Runnable> submittedTasks = new CopyOnWriteArrayList<>();
        limit.call(() -> operation.apply(0));
        Executor firstTaskOnly = task -> {
            submittedTasks.add(task);
            if (submittedTasks.size() == 1) {
                task.run();
            }
        };
        Strategy.pool(limit).startingOn(firstTaskOnly).map(createInputs(9), operation);
        CompletableFuture<Integer> queuedCall = limit.call(() -> completedFuture(1));
        operation.succeed(0);
        assertThat(queuedCall).succeedsWithin(Await.TIMEOUT);
        assertThat(operation.startedInputs).containsExactly(0);
    }

    @Test
    void startingOnPropagatesTheCallersContextToEveryAttempt() {
        Executor withContext = task -> runOnNewThread(() -> {
            currentUser.set("caller");
            task.run();
        });
        Set<Integer> failedOnce = ConcurrentHashMap.newKeySet();
        CompletableFuture<List<String>> job = Strategy.pool(limit)
                .startingOn(withContext)
                .retrying(2)
                .map(createInputs(5), input -> {
                    String context = currentUser.get();
                    return failedOnce.add(input)
                            ? CompletableFuture.failedFuture(new IOException())
                            : CompletableFuture.supplyAsync(() -> context);
                });
        assertThat(job.join()).hasSize(5).containsOnly("caller");
    }

    @Test
    void anExecutorRejectionFailsTheJob() {
        RuntimeException rejection = new RejectedExecutionException();
        Job<Integer, Integer, List<Integer>> job = Strategy.pool(limit)
                .startingOn(task -> {
                    throw rejection;
                })
                .map(createInputs(2), operation);
        assertThat(getError(job)).isSameAs(rejection);
        assertThat(operation.startedInputs).isEmpty();
    }

    private void assertPermitsAreReleasedWhileCallbackBlocks() {
        runOnNewThread(() -> operation.succeed(0));
        callbackEntered.join();
        operation.succeed(1);
        limit.call(() -> operation.apply(50));
        limit.call(() -> operation.apply(51));
        Await.waitUntil("other calls acquire both permits", () -> operation.startedInputs.containsAll(List.of(50, 51)));
    }

    private void blockInCallback() {
        callbackEntered.complete(null);
        callbackReleased.join();
    }

    private static void runOnNewThread(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }
}
