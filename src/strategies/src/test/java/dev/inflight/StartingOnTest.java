package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code startingOn} covers the iterator, the listener and the flush, which may then block. */
class StartingOnTest {
    private static final ScopedValue<String> CONTEXT = ScopedValue.newInstance();

    private final Executor executor = task -> Thread.startVirtualThread(
            () -> ScopedValue.where(CONTEXT, "executor").run(task));
    private final ManualOperation manual = new ManualOperation();

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"forEachOutcome", "forEachInOrder", "forEachRecursively"})
    void everyCallbackRunsInATaskOfTheExecutor(String method) {
        Set<String> visits = ConcurrentHashMap.newKeySet();
        Consumer<String> visit = site -> visits.add(site + " on " + CONTEXT.orElse("another thread"));
        Strategy pool = Strategy.pool(SharedLimit.of(3)).startingOn(executor);
        StrategyFor<Integer> resumable =
                pool.withCheckpoint(directory.resolve("checkpoint"), Object::toString, () -> visit.accept("flush"));
        Function<Integer, CompletableFuture<Integer>> operation = input -> {
            visit.accept("operation");
            return CompletableFuture.supplyAsync(
                    () -> input, CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS));
        };

        CompletableFuture<?> job = switch (method) {
            case "forEachOutcome" ->
                resumable.forEachOutcome(createSource(visit), operation, _ -> visit.accept("listener"));
            case "forEachInOrder" ->
                resumable.forEachInOrder(createSource(visit), operation, 5, _ -> visit.accept("listener"));
            default ->
                pool.forEachRecursively(
                        createSource(visit),
                        operation,
                        result -> result == 0 ? List.of(99) : List.of(),
                        _ -> visit.accept("listener"));
        };
        job.join();

        assertThat(visits)
                .contains("iterator on executor", "operation on executor", "listener on executor")
                .allMatch(site -> site.endsWith(" on executor"));
        assertThat(visits.contains("flush on executor")).isNotEqualTo(method.equals("forEachRecursively"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"iterator", "listener", "flush"})
    void aCallbackThatBlocksDelaysOnlyItsOwnJob(String blockingSite) {
        SharedLimit limit = SharedLimit.of(2);
        AtomicBoolean isArmed = new AtomicBoolean();
        AtomicBoolean isBlocked = new AtomicBoolean();
        CompletableFuture<Void> release = new CompletableFuture<>();
        Consumer<String> visit = site -> {
            if (site.equals(blockingSite) && isArmed.get() && !release.isDone()) {
                assertThat(CONTEXT.isBound())
                        .as("the %s runs on the executor", site)
                        .isTrue();
                isBlocked.set(true);
                release.join();
            }
        };
        var job = Strategy.pool(limit)
                .startingOn(executor)
                .withCheckpoint(
                        directory.resolve("checkpoint"),
                        (Integer input) -> input.toString(),
                        () -> visit.accept("flush"))
                .forEachOutcome(createSource(visit), manual, _ -> visit.accept("listener"));
        Await.waitUntil("two calls start", () -> manual.startedInputs.size() == 2);
        isArmed.set(true);

        // This thread stands for the client's event loop.
        Await.waitUntil("the " + blockingSite + " blocks", () -> {
            manual.succeedAll();
            return isBlocked.get() || job.isDone();
        });
        manual.succeedAll();
        assertThat(job).isNotDone();

        ManualOperation other = new ManualOperation();
        var otherJob = Strategy.pool(limit).map(createInputs(2), other);
        Await.waitUntil("the other job has both permits", () -> other.startedInputs.size() == 2);
        other.succeedAll();
        otherJob.join();

        release.complete(null);
        Await.waitUntil("the job ends", () -> {
            manual.succeedAll();
            return job.isDone();
        });
        assertProgress(job, 30, 30, 0);
    }

    private static Iterable<Integer> createSource(Consumer<String> visit) {
        return () -> createInputs(30).stream()
                .map(input -> {
                    visit.accept("iterator");
                    return input;
                })
                .iterator();
    }
}
