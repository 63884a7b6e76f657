package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.ManualOperation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** User code gets the context class loader of the thread that created its job or call, as a Spring Boot jar needs. */
class ContextClassLoaderTest {
    private final ClassLoader creatorLoader =
            new ClassLoader("creator", getClass().getClassLoader()) {};
    private final Map<String, Set<ClassLoader>> loadersBySite = new ConcurrentHashMap<>();
    private final Set<Integer> attemptedInputs = ConcurrentHashMap.newKeySet();

    @ParameterizedTest
    @ValueSource(strings = {"plain", "rate", "retry", "checkpoint", "startingOn", "blocking"})
    void everyCallbackOfAJobHasIt(String variant, @TempDir Path directory) {
        Iterable<Integer> source = () -> createInputs(20).stream()
                .map(input -> recordLoader("iterator", input))
                .iterator();
        try (ExecutorService executor = Executors.newSingleThreadExecutor()) {
            // Its thread exists before the job, so it inherits no loader from it.
            executor.execute(() -> {});
            StrategyFor<? super Integer> strategy = switch (variant) {
                case "rate" ->
                    Strategy.pool(SharedLimit.builder()
                                    .inFlight(2)
                                    .rate(1000, ofSeconds(1))
                                    .build())
                            .weighing((Integer _) -> recordLoader("weight", 1))
                            .perKey((Integer input) -> recordLoader("key", input), 1);
                case "retry" ->
                    Strategy.pool(2)
                            .withRetryPolicy(RetryPolicy.ofAttempts(2)
                                    .withBackoff(ofMillis(1), ofMillis(1))
                                    .withFilter(_ -> recordLoader("filter", true)));
                case "checkpoint" ->
                    Strategy.pool(2)
                            .withCheckpoint(
                                    directory.resolve("checkpoint"),
                                    input -> recordLoader("id", input.toString()),
                                    () -> recordLoader("flush", 0));
                case "startingOn" -> Strategy.pool(2).startingOn(executor);
                default -> Strategy.pool(2);
            };
            Function<Integer, CompletableFuture<Integer>> operation = variant.equals("blocking")
                    ? Blocking.of(input -> recordLoader("operation", input), executor)
                    : input -> recordLoader(
                            "operation",
                            variant.equals("retry") && input % 5 == 0 && attemptedInputs.add(input)
                                    ? failedFuture(new IOException())
                                    : CompletableFuture.supplyAsync(
                                            () -> input,
                                            CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, executor)));

            callAsCreator(() -> strategy.<Integer, Integer>forEachOutcome(
                            source, operation, _ -> recordLoader("listener", 0)))
                    .join();

            assertOnlyTheCreatorsLoaderAt("iterator", "operation", "listener");
            assertThat(CompletableFuture.supplyAsync(
                                    () -> Thread.currentThread().getContextClassLoader(), executor)
                            .join())
                    .isNotSameAs(creatorLoader);
        }
    }

    @Test
    void aCallThatHasWaitedOrIsRepeatedHasIt() {
        SharedLimit limit = SharedLimit.of(1);
        CompletableFuture<Integer> holder = new CompletableFuture<>();
        var _ = limit.call(() -> holder);
        var call = callAsCreator(() -> limit.call(() -> recordLoader(
                "supplier",
                attemptedInputs.add(0) ? failedFuture(new ThrottledException(ofMillis(1))) : completedFuture(0))));

        holder.complete(0);
        call.join();

        assertOnlyTheCreatorsLoaderAt("supplier");
    }

    @Test
    void aWrappersFunctionHasIt() {
        ManualOperation manual = new ManualOperation();
        var operation = Operations.withClassifier(
                Operations.withActualWeight(manual, (Integer _) -> recordLoader("weight", 1)),
                _ -> recordLoader("classifier", Classification.permanent()));
        var job = callAsCreator(() -> Strategy.pool(2).mapOutcomes(createInputs(2), operation));

        manual.succeed(0);
        manual.fail(1, new IOException());
        job.join();

        assertOnlyTheCreatorsLoaderAt("weight", "classifier");
        assertThat(Thread.currentThread().getContextClassLoader()).isNotSameAs(creatorLoader);
    }

    private <T> T recordLoader(String site, T value) {
        loadersBySite
                .computeIfAbsent(site, _ -> ConcurrentHashMap.newKeySet())
                .add(Thread.currentThread().getContextClassLoader());
        return value;
    }

    private <T> T callAsCreator(Supplier<T> create) {
        Thread thread = Thread.currentThread();
        ClassLoader previousLoader = thread.getContextClassLoader();
        thread.setContextClassLoader(creatorLoader);
        try {
            return create.get();
        } finally {
            thread.setContextClassLoader(previousLoader);
        }
    }

    private void assertOnlyTheCreatorsLoaderAt(String... sites) {
        assertThat(loadersBySite)
                .containsKeys(sites)
                .allSatisfy((site, loaders) -> assertThat(loaders).as(site).containsExactly(creatorLoader));
    }
}
