package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import dev.inflight.testing.ManualOperation;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Gatherer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code toGatherer}. A stream that waits for hand-completed stages runs on a second thread. */
class GathererTest {
    private static final Function<Integer, CompletableFuture<Integer>> IDENTITY = Blocking.of(input -> input);

    private final ManualOperation manual = new ManualOperation();
    private final SharedLimit limit = SharedLimit.of(4);
    private final Set<Thread> callThreads = ConcurrentHashMap.newKeySet();

    @Test
    void isReusableAndCarriesNullsOnTheStreamsThread() {
        Gatherer<Integer, ?, Integer> gatherer = Strategy.pool(3).toGatherer(IDENTITY, 10);
        Set<Thread> pushThreads = ConcurrentHashMap.newKeySet();
        assertThat(Stream.of(1, null, 3, null)
                        .gather(gatherer)
                        .peek(_ -> pushThreads.add(Thread.currentThread()))
                        .toList())
                .isEqualTo(Arrays.asList(1, null, 3, null));
        assertThat(pushThreads).containsExactly(Thread.currentThread());
        assertThat(Stream.<Integer>empty().gather(gatherer)).isEmpty();
        assertThat(createInputs(30_000).stream().gather(gatherer.andThen(gatherer)))
                .isEqualTo(createInputs(30_000));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Strategy.pool(3).toGatherer(IDENTITY, 0))
                .withMessageContaining("bufferSize");
    }

    @Test
    void keepsTheLimitFilledBehindASlowCallUntilTheBufferIsFull() {
        AtomicInteger pulledCount = new AtomicInteger();
        CompletableFuture<List<Integer>> stream = runInBackground(() -> Stream.generate(pulledCount::getAndIncrement)
                .gather(Strategy.pool(2).toGatherer(manual, 10))
                .limit(10)
                .toList());
        for (int input = 1; input < 10; input++) {
            awaitStarts(input + 1);
            manual.succeed(input);
        }
        assertThat(Await.tryWaitUntil(Await.QUIET_PERIOD, () -> pulledCount.get() > 10))
                .isFalse();
        manual.succeed(0);
        assertThat(stream.join()).isEqualTo(createInputs(10));
        assertThat(manual.getPendingInputs()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"short-circuit", "failure", "downstream exception", "interrupt"})
    void anEarlyEndLeavesNoThreadOrPermit(String end) {
        RuntimeException failure = new ArithmeticException();
        Thread streamThread = Thread.currentThread();
        CountDownLatch allStarted = new CountDownLatch(4);
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> {
            callThreads.add(Thread.currentThread());
            allStarted.countDown();
            allStarted.await();
            if (input == 0 && end.equals("failure")) {
                throw failure;
            } else if (input == 0 && end.equals("interrupt")) {
                streamThread.interrupt();
            } else if (input == 0) {
                return input;
            }
            new Semaphore(0).acquire();
            return input;
        });
        Stream<Integer> stream = Stream.iterate(0, input -> input + 1)
                .gather(Strategy.pool(limit).toGatherer(operation, 100));
        switch (end) {
            case "short-circuit" -> assertThat(stream.findFirst()).contains(0);
            case "interrupt" -> {
                assertThatThrownBy(stream::toList).isInstanceOf(CancellationException.class);
                assertThat(Thread.interrupted()).isTrue();
            }
            default ->
                assertThatThrownBy(() -> stream.forEach(_ -> {
                            throw end.equals("failure") ? new IllegalStateException("unexpected result") : failure;
                        }))
                        .isSameAs(failure);
        }
        awaitIdle();
    }

    @Test
    void aCallThatIgnoresItsInterruptKeepsItsPermitButNotTheStream() {
        Semaphore returnPermits = new Semaphore(0);
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> {
            if (input == 0) {
                Await.waitUntil("input 1 blocks", returnPermits::hasQueuedThreads);
            } else {
                returnPermits.acquireUninterruptibly();
            }
            return input;
        });
        assertThat(Stream.of(0, 1)
                        .gather(Strategy.pool(limit).toGatherer(operation, 9))
                        .findFirst())
                .contains(0);
        assertThat(limit.inFlight()).isOne();
        returnPermits.release();
        awaitIdle();
    }

    @Test
    void nothingWaitsForAnUpstreamThatHasThrown() {
        Semaphore returnPermits = new Semaphore(0);
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> {
            callThreads.add(Thread.currentThread());
            returnPermits.acquire();
            return input;
        });
        Stream<Integer> stream = Stream.of(1, 2, 0)
                .map(input -> 2 / input)
                .gather(Strategy.pool(limit).toGatherer(operation, 9));
        assertThatThrownBy(stream::toList).isInstanceOf(ArithmeticException.class);
        Await.waitUntil("both calls start", () -> callThreads.size() == 2);
        returnPermits.release(2);
        awaitIdle();
    }

    @Test
    void wrapsACheckedFailure() {
        IOException failure = new IOException("expected failure");
        assertThatThrownBy(() -> Stream.of(1)
                        .gather(Strategy.pool(2).toGatherer(_ -> failedFuture(failure), 4))
                        .toList())
                .isInstanceOf(CompletionException.class)
                .cause()
                .isSameAs(failure);
    }

    @Test
    void aParallelStreamHasOneLimitAndKeepsItsOrderEvenIfCallsNeedItsPool() {
        CallCounter counter = new CallCounter();
        try (ForkJoinPool pool = new ForkJoinPool(1)) {
            Function<Integer, CompletableFuture<Integer>> operation = input -> {
                counter.recordStart();
                CompletableFuture<Integer> stage = new CompletableFuture<>();
                pool.execute(() -> {
                    counter.recordEnd();
                    stage.complete(input);
                });
                return stage;
            };
            assertThat(pool.submit(() -> createInputs(500).parallelStream()
                                    .gather(Strategy.pool(3).toGatherer(operation, 20))
                                    .toList())
                            .join())
                    .isEqualTo(createInputs(500));
        }
        assertThat(counter.getPeak()).isLessThanOrEqualTo(3);
    }

    @Test
    void retriesThrottlesAndKeysApply() {
        Set<Integer> attempted = ConcurrentHashMap.newKeySet();
        Function<Integer, CompletableFuture<Integer>> operation = input -> attempted.add(input) && input < 2
                ? failedFuture(input == 0 ? new IOException() : new ThrottledException(Duration.ofMillis(1)))
                : completedFuture(input);
        assertThat(createInputs(50).stream()
                        .gather(Strategy.pool(limit)
                                .retrying(2)
                                .perKey((Integer input) -> input % 3, 1)
                                .toGatherer(operation, 20)))
                .isEqualTo(createInputs(50));
        assertThatThrownBy(() -> Stream.of(0)
                        .gather(Strategy.pool(1).timeout(Duration.ofMillis(1)).toGatherer(manual, 1))
                        .toList())
                .hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void longestFirstOrdersABuffersElements() {
        List<Integer> started = new CopyOnWriteArrayList<>();
        Function<Integer, CompletableFuture<Integer>> operation = input -> {
            started.add(input);
            return completedFuture(input);
        };
        assertThat(createInputs(5).stream()
                        .gather(Strategy.poolLongestFirst(1, (Integer input) -> input)
                                .toGatherer(operation, 3)))
                .isEqualTo(createInputs(5));
        assertThat(started).containsExactly(2, 1, 0, 4, 3);
    }

    @Test
    void bindsTheScopedValuesOfTheStreamsThread() {
        ScopedValue<String> tenant = ScopedValue.newInstance();
        Gatherer<Integer, ?, String> gatherer =
                Strategy.pool(3).withScopedValues(tenant).toGatherer(Blocking.of(_ -> tenant.get()), 9);
        assertThat(ScopedValue.where(tenant, "a")
                        .call(() -> createInputs(50).stream().gather(gatherer).toList()))
                .hasSize(50)
                .containsOnly("a");
    }

    private void awaitStarts(int startCount) {
        Await.waitUntil(startCount + " calls start", () -> manual.startedInputs.size() >= startCount);
    }

    private void awaitIdle() {
        Await.waitUntil("all permits are released", () -> limit.inFlight() == 0);
        Await.waitUntil("all threads terminate", () -> callThreads.stream().noneMatch(Thread::isAlive));
    }

    private static <T> CompletableFuture<T> runInBackground(Supplier<T> stream) {
        return CompletableFuture.supplyAsync(stream, Thread::startVirtualThread);
    }
}
