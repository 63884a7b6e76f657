package dev.inflight.correctness;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Trait;
import dev.inflight.testing.Await;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.Operation;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs one job to verify that a runner has a trait, or lacks it. Either verdict rests on an observed event, usually the
 * final state of the job, and never on an expired wait. An instance verifies once.
 */
final class TraitVerifier {
    static final int LIMIT = 3;

    private static final int INPUT_COUNT = 40;
    private static final int MAX_LAZY_READ_AHEAD = 3 * LIMIT;
    private static final int MAX_SAFE_STACK_DEPTH = 200;

    /** Enough to exceed {@link #MAX_SAFE_STACK_DEPTH} by recursion, but not to overflow, which can hang a job. */
    private static final int SHORT_RUN_LENGTH = 101;

    private static final int LONG_RUN_LENGTH = 20_000;

    private final ManualOperation operation = new ManualOperation();
    private final RuntimeException headError = new IllegalStateException("input 0 failed");
    private final Contender contender;
    private final Runner runner;
    private final int peak;

    /** @param contender declares the peak and the other traits of {@code runner} */
    TraitVerifier(Contender contender, Runner runner) {
        this.contender = contender;
        this.runner = runner;
        peak = Math.min(INPUT_COUNT, contender.getMaxInFlight(LIMIT));
    }

    void verify(Trait trait, boolean expected) {
        boolean observed = switch (trait) {
            case REFILLS -> observeRefill(expected);
            case FAILS_FAST -> observeFailFast(expected);
            case CANCELS -> observeCancellation(expected);
            case KEEPS_NULLS -> observeNullResult();
            case STACK_SAFE -> observeStackSafety(expected ? LONG_RUN_LENGTH : SHORT_RUN_LENGTH);
            case LAZY -> observeLaziness();
            case NON_BLOCKING -> observeNonBlocking();
        };
        assertThat(observed).as("%s has the trait %s", contender.getId(), trait).isEqualTo(expected);
    }

    /** Without the trait, a job whose input 0 fails last terminates with only its first calls started. */
    private boolean observeRefill(boolean expected) {
        try (BackgroundJob job = startJob()) {
            if (expected) {
                Await.waitUntil("calls start while input 0 is pending", () -> {
                    succeedAllButHead();
                    return operation.startedInputs.size() > 3 * LIMIT;
                });
                return true;
            }
            succeedAllButHead();
            yieldToContenderThreads();
            operation.fail(0, headError);
            runToCompletion(job);
            return operation.startedInputs.size() > peak;
        }
    }

    /** Without the trait, the job waits for input 0 after input 1 has failed, and so reports the later error. */
    private boolean observeFailFast(boolean expected) {
        try (BackgroundJob job = startJob()) {
            RuntimeException firstError = new IllegalStateException("the first failure");
            operation.fail(peak == 1 ? 0 : 1, firstError);
            if (expected) {
                Await.waitUntil("the job fails", job.result::isDone);
                assertThat(getRootCause(job)).isSameAs(firstError);
                return peak > 1 || operation.startedInputs.size() == 1;
            }
            yieldToContenderThreads();
            operation.fail(0, headError);
            runToCompletion(job);
            return !getRootCause(job).equals(headError);
        }
    }

    /**
     * Input 0 fails, or the caller cancels if no other call is in flight. Without the trait, the other calls are still
     * pending once the job has failed and the runner is closed, or the job goes on to call every input.
     */
    private boolean observeCancellation(boolean expected) {
        List<CompletableFuture<Integer>> calls = new ArrayList<>();
        try (BackgroundJob job = startJob()) {
            operation.getPendingInputs().stream()
                    .filter(input -> peak == 1 || input != 0)
                    .forEach(input -> calls.add(operation.getStage(input)));
            if (peak == 1) {
                job.cancel();
            } else {
                operation.fail(0, headError);
            }
            assertThat(calls).as("the calls to be cancelled").isNotEmpty();
            if (expected) {
                Await.waitUntil(
                        "every call in flight is cancelled",
                        () -> calls.stream().allMatch(CompletableFuture::isCancelled));
                return true;
            }
            yieldToContenderThreads();
            if (!contender.has(Trait.FAILS_FAST)) {
                runToCompletion(job);
                // The last calls' threads may start after the job has failed.
                Await.waitUntil("every input is called", () -> operation.startedInputs.size() == INPUT_COUNT);
            }
            Await.waitUntil("the job fails", job.result::isCompletedExceptionally);
        }
        return calls.stream().anyMatch(CompletableFuture::isCancelled);
    }

    /** Without the trait, the job fails or completes with another list. */
    private boolean observeNullResult() {
        Operation nullForOne = input -> completedFuture(input == 1 ? null : input);
        try (BackgroundJob job = new BackgroundJob(runner, ManualOperation.createInputs(3), nullForOne)) {
            Await.waitUntil("the job completes", job.result::isDone);
            return job.completesWith(Arrays.asList(0, null, 2), Await.TIMEOUT);
        }
    }

    /** Measures the stack depth in a run of completed stages that queued behind pending ones. */
    private boolean observeStackSafety(int inputCount) {
        AtomicInteger maxDepth = new AtomicInteger();
        Operation mixed = input -> {
            if (input == SHORT_RUN_LENGTH - 1 || input == LONG_RUN_LENGTH - 1) {
                maxDepth.accumulateAndGet(new Throwable().getStackTrace().length, Math::max);
            }
            return input < LIMIT ? operation.apply(input) : completedFuture(input);
        };
        try (BackgroundJob job = new BackgroundJob(runner, ManualOperation.createInputs(inputCount), mixed)) {
            awaitStarts(job, Math.min(LIMIT, peak));
            runToCompletion(job);
            assertThat(job.result.join())
                    .isEqualTo(ManualOperation.createInputs(contender.keepsResults() ? inputCount : 0));
            return maxDepth.get() < MAX_SAFE_STACK_DEPTH;
        }
    }

    /** Measures how far the inputs read exceed the calls completed, over a whole job. */
    private boolean observeLaziness() {
        Set<Integer> readIndexes = ConcurrentHashMap.newKeySet();
        AtomicInteger maxReadAhead = new AtomicInteger();
        List<Integer> inputs = new AbstractList<>() {
            @Override
            public Integer get(int index) {
                readIndexes.add(index);
                int completedCount = operation.counter.getCallCount() - operation.counter.getInFlight();
                maxReadAhead.accumulateAndGet(readIndexes.size() - completedCount, Math::max);
                return index;
            }

            @Override
            public int size() {
                return INPUT_COUNT;
            }
        };
        try (BackgroundJob job = new BackgroundJob(runner, inputs, operation::apply)) {
            awaitStarts(job, peak);
            awaitCallerReturnedOrBlocked(job);
            yieldToContenderThreads();
            runToCompletion(job);
            assertThat(readIndexes).hasSize(INPUT_COUNT);
            return maxReadAhead.get() <= MAX_LAZY_READ_AHEAD;
        }
    }

    /** Without the trait, the caller is parked with calls in flight, or an operation runs on a third thread. */
    private boolean observeNonBlocking() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        try (BackgroundJob job = new BackgroundJob(runner, ManualOperation.createInputs(INPUT_COUNT), input -> {
            threads.add(Thread.currentThread());
            return operation.apply(input);
        })) {
            awaitStarts(job, peak);
            awaitCallerReturnedOrBlocked(job);
            boolean returned = job.runInvocation.isDone();
            runToCompletion(job);
            return returned && Set.of(job.callerThread, Thread.currentThread()).containsAll(threads);
        }
    }

    private BackgroundJob startJob() {
        BackgroundJob job = new BackgroundJob(runner, ManualOperation.createInputs(INPUT_COUNT), operation::apply);
        awaitStarts(job, peak);
        return job;
    }

    private void awaitStarts(BackgroundJob job, int count) {
        Await.waitUntil(
                "the first operations start",
                () -> operation.startedInputs.size() >= count
                        && (!contender.has(Trait.NON_BLOCKING) || job.runInvocation.isDone()));
    }

    private static void awaitCallerReturnedOrBlocked(BackgroundJob job) {
        Await.waitUntil(
                "the caller returns or parks",
                () -> job.runInvocation.isDone()
                        || job.callerThread.getState() == Thread.State.WAITING
                        || job.callerThread.getState() == Thread.State.TIMED_WAITING);
    }

    /**
     * Makes it unlikely that the next event overtakes the last on another thread. A non-blocking contender has already
     * reacted, on this thread.
     */
    private void yieldToContenderThreads() {
        if (!contender.has(Trait.NON_BLOCKING)) {
            Await.tryWaitUntil(Await.QUIET_PERIOD, () -> false);
        }
    }

    private void succeedAllButHead() {
        operation.getPendingInputs().stream().filter(input -> input != 0).forEach(operation::succeed);
    }

    private void runToCompletion(BackgroundJob job) {
        Await.waitUntil("the job completes", () -> {
            operation.succeedAll();
            return job.result.isDone();
        });
    }

    private static Throwable getRootCause(BackgroundJob job) {
        Throwable cause = job.result.exceptionNow();
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        return cause;
    }
}
