package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Blocking} on real threads. Calls are counted inside the blocking function. */
@SuppressWarnings("FutureReturnValueIgnored")
class BlockingTest {
    private final CallCounter counter = new CallCounter();
    private final Semaphore returnPermits = new Semaphore(0);
    private final Function<Integer, CompletableFuture<Integer>> uninterruptible = Blocking.of(input -> {
        counter.recordStart();
        returnPermits.acquireUninterruptibly();
        counter.recordEnd();
        return input;
    });

    @AfterEach
    void releaseBlockedCalls() {
        returnPermits.release(1000);
    }

    @Test
    void runsCallsUpToTheLimitOnVirtualThreads() {
        CompletableFuture<List<Integer>> job = Strategy.pool(8).map(createInputs(50), uninterruptible);
        awaitCalls(8);
        returnPermits.release(50);
        assertThat(job.join()).isEqualTo(createInputs(50));
        assertThat(counter.getPeak()).isEqualTo(8);

        Thread thread = Blocking.of(input -> Thread.currentThread()).apply(0).join();
        assertThat(thread.isDaemon()).isTrue();
        assertThat(thread.isVirtual()).isTrue();
    }

    @Test
    void aJobReusesItsOwnThreadsAndLeavesNone() {
        ThreadLocal<Integer> owner = new ThreadLocal<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Function<Integer, CompletableFuture<Boolean>> isIsolated = Blocking.of(jobIndex -> {
            boolean isolated = !Thread.currentThread().isInterrupted()
                    && (owner.get() == null || owner.get().equals(jobIndex));
            owner.set(jobIndex);
            threads.add(Thread.currentThread());
            Thread.currentThread().interrupt();
            return isolated;
        });
        List<CompletableFuture<List<Boolean>>> jobs = new ArrayList<>();
        for (int jobIndex = 0; jobIndex < 10; jobIndex++) {
            jobs.add(Strategy.pool(20).map(Collections.nCopies(2000, jobIndex), isIsolated));
        }
        assertThat(jobs).allSatisfy(job -> assertThat(job.join()).containsOnly(true));
        assertThat(threads).hasSizeLessThan(10 * 2000);
        Await.waitUntil("all threads terminate", () -> threads.stream().noneMatch(Thread::isAlive));
    }

    @Test
    void aCallThatBlocksAfterShortCallsDoesNotHoldUpQueuedCalls() {
        int period = 5000;
        List<CountDownLatch> barriers =
                Stream.generate(() -> new CountDownLatch(20)).limit(20).toList();
        Function<Integer, CompletableFuture<Boolean>> operation = Blocking.of(input -> {
            if (input % period < period - 20) {
                return true;
            }
            barriers.get(input / period).countDown();
            return barriers.get(input / period).await(Await.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        });
        assertThat(Strategy.pool(20).map(createInputs(20 * period), operation).join())
                .doesNotContain(false);
    }

    @Test
    void reportsACheckedExceptionUnwrapped() {
        IOException failure = new IOException("expected failure");
        Outcomes<Integer, Object> outcomes = Strategy.pool(2)
                .<Integer, Object>mapOutcomes(createInputs(1), Blocking.of(input -> {
                    throw failure;
                }))
                .join();
        assertThat(outcomes.all().getFirst().error()).containsSame(failure);
    }

    @Test
    void cancellingTheJobInterruptsItsCallsEvenThroughADerivedStage() {
        Function<Integer, CompletableFuture<Integer>> interruptible = Blocking.of(input -> {
            counter.recordStart();
            try {
                returnPermits.acquire();
                return input;
            } finally {
                counter.recordEnd();
            }
        });
        Job<Integer, Integer, List<Integer>> job = Strategy.pool(4)
                .map(
                        createInputs(9),
                        input -> input < 2
                                ? interruptible.apply(input)
                                : interruptible.apply(input).thenApply(x -> x));
        awaitCalls(4);
        job.cancel(true);
        Await.waitUntil("the calls return", () -> counter.getInFlight() == 0);
        assertThat(job.ledger().join().cutOff()).containsExactly(0, 1, 2, 3);
        assertThat(job.ledger().join().finished()).isEmpty();
    }

    @Test
    void aCallCancelledInTheExecutorQueueNeverRunsAndReleasesItsPermit() {
        List<Runnable> queue = new ArrayList<>();
        SharedLimit limit = SharedLimit.of(2);
        AtomicInteger calls = new AtomicInteger();
        Strategy.pool(limit)
                .map(createInputs(9), Blocking.of(input -> calls.incrementAndGet(), queue::add))
                .cancel(true);
        assertThat(limit.inFlight()).isZero();
        assertThat(queue).hasSize(2).allSatisfy(Runnable::run);
        assertThat(calls).hasValue(0);
    }

    @Test
    void anInterruptDoesNotReachTheThreadsNextTask() {
        CompletableFuture<Boolean> interruptedAfterwards = new CompletableFuture<>();
        Executor executor = task -> new Thread(() -> {
                    task.run();
                    interruptedAfterwards.complete(Thread.currentThread().isInterrupted());
                })
                .start();
        CompletableFuture<?> call = Blocking.of(
                        input -> {
                            counter.recordStart();
                            returnPermits.acquireUninterruptibly();
                            return input;
                        },
                        executor)
                .apply(0);
        awaitCalls(1);
        call.cancel(true);
        returnPermits.release();
        assertThat(interruptedAfterwards.join()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "orTimeout", "derived", "nested job", "single call"})
    void aCallThatIgnoresItsTimeoutHoldsItsSlotUntilItReturns(String variant) {
        Strategy withTimeout = Strategy.pool(3).timeout(Duration.ofMillis(100));
        Function<Integer, CompletableFuture<?>> operation = input -> {
            // Waits for the call to start; otherwise a slow machine could time it out first.
            int previousCallCount = counter.getCallCount();
            CompletableFuture<?> call = switch (variant) {
                case "derived" -> uninterruptible.apply(input).thenApply(x -> x);
                case "nested job" -> Strategy.pool(1).map(List.of(input), uninterruptible);
                case "single call" -> SharedLimit.of(1).call(() -> uninterruptible.apply(input));
                default -> uninterruptible.apply(input);
            };
            awaitCalls(previousCallCount + 1);
            return variant.equals("orTimeout") ? call.orTimeout(1, TimeUnit.MILLISECONDS) : call;
        };
        Job<Integer, Object, Outcomes<Integer, Object>> job =
                withTimeout.<Integer, Object>mapOutcomes(createInputs(4), operation);
        Await.waitUntil("three calls time out", () -> job.progress().failed() == 3);
        assertThat(Await.tryWaitUntil(Await.QUIET_PERIOD, () -> counter.getCallCount() > 3))
                .isFalse();

        returnPermits.release();
        assertThat(job.join().all())
                .hasSize(4)
                .allSatisfy(outcome -> assertThat(outcome.error()).containsInstanceOf(TimeoutException.class));
        assertThat(counter.getPeak()).isEqualTo(3);
    }

    @Test
    void callsOfFailedJobsHoldTheirPermitsUntilTheyReturn() {
        SharedLimit limit = SharedLimit.of(4);
        for (int jobIndex = 0; jobIndex < 5; jobIndex++) {
            CompletableFuture<?> job = Strategy.pool(limit).map(createInputs(9), uninterruptible);
            awaitCalls(4);
            job.completeExceptionally(new ArithmeticException());
        }
        assertThat(limit.inFlight()).isEqualTo(4);
        assertThat(counter.getCallCount()).isEqualTo(4);

        CompletableFuture<List<Integer>> next = Strategy.pool(limit).map(createInputs(9), uninterruptible);
        returnPermits.release(4 + 9);
        assertThat(next.join()).isEqualTo(createInputs(9));
        assertThat(counter.getPeak()).isEqualTo(4);
        Await.waitUntil("all permits are released", () -> limit.inFlight() == 0);
    }

    @Test
    void aFunctionWithoutAResultMayThrow() {
        IOException failure = new IOException();

        var outcomes = Strategy.pool(2)
                .mapOutcomes(createInputs(2), Blocking.ofVoid((Integer input) -> {
                    if (input == 1) {
                        throw failure;
                    }
                }))
                .join();

        assertThat(outcomes.all().getFirst().value()).isNull();
        assertThat(outcomes.all().getLast().error()).containsSame(failure);
    }

    private void awaitCalls(int calls) {
        Await.waitUntil(calls + " calls begin", () -> counter.getCallCount() >= calls);
    }
}
