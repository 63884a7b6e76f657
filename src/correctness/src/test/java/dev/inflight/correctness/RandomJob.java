package dev.inflight.correctness;

import static dev.inflight.testing.ManualOperation.createInputs;

import dev.inflight.Classification;
import dev.inflight.Job;
import dev.inflight.Ledger;
import dev.inflight.Operations;
import dev.inflight.Outcome;
import dev.inflight.Outcomes;
import dev.inflight.RetryPolicy;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.ThrottledException;
import dev.inflight.testing.NonCancellableFuture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One randomly generated job of {@link RandomCombinationIT}, with its server-side counters and the invariants of both. */
@SuppressWarnings("FutureReturnValueIgnored")
final class RandomJob {
    private enum Factory {
        SEQUENTIAL,
        AWAIT_EACH,
        ALL_AT_ONCE,
        BATCHES,
        WINDOW,
        CHAIN,
        POOL,
        HEDGED,
        HEDGED_CANCELLING,
        LONGEST_FIRST
    }

    private enum RunMethod {
        MAP,
        FOR_EACH,
        MAP_OUTCOMES,
        FOR_EACH_OUTCOME,
        IN_ORDER
    }

    /** What a stage does when it is cancelled. */
    private enum CancelBehavior {
        STOPS,
        IGNORES,
        /** The stage completes at once and signals the task's termination later, as a blocking call does. */
        TERMINATES_LATER
    }

    private enum Termination {
        NONE,
        STOP,
        CANCEL,
        COMPLETE,
        THROW
    }

    /** The callback that triggers the termination. */
    private enum TriggerSite {
        TIMER,
        OPERATION,
        LISTENER,
        ITERATOR,
        EXECUTOR
    }

    static final int KEY_COUNT = 3;
    private static final Duration TIMEOUT = Duration.ofMillis(25);
    private static final Set<Class<?>> EXPECTED_CAUSES = Set.of(
            ArithmeticException.class,
            CancellationException.class,
            IllegalArgumentException.class,
            RejectedExecutionException.class,
            ThrottledException.class,
            TimeoutException.class);

    private final RandomCombinationIT.Simulation simulation;
    private final SplittableRandom random;
    private final Factory factory;
    private final RunMethod method;
    private final CancelBehavior cancelBehavior;
    private final Termination termination;
    private final TriggerSite triggerSite;
    private final int inputCount;
    private final int limit;
    private final int bufferSize;
    private final int failOneIn;
    private final int throttleOneIn;
    private final List<String> options = new ArrayList<>();
    private final SharedLimit wrapperLimit;
    private StrategyFor<? super Integer> strategy;
    private int keyLimit = Integer.MAX_VALUE;
    private int visitsUntilTermination;
    private Job<Integer, ?, ?> job;

    private final Set<Integer> started = new TreeSet<>();
    private final Set<Integer> succeededAtServer = new HashSet<>();
    /** Inputs that succeeded before the timeout and before the job completed. */
    private final Set<Integer> succeededInTime = new HashSet<>();

    private final List<Integer> delivered = new ArrayList<>();
    private final int[] serverInFlightByKey = new int[KEY_COUNT];
    private int serverInFlight;
    private boolean onExecutor;
    private boolean terminationTriggered;
    private boolean sourceThrew;
    private boolean sawFailure;
    private boolean expectDone;

    RandomJob(RandomCombinationIT.Simulation simulation) {
        this.simulation = simulation;
        random = simulation.random;
        factory = chooseRandomly(Factory.values());
        method = chooseRandomly(RunMethod.values());
        cancelBehavior = chooseRandomly(CancelBehavior.values());
        termination = chooseRandomly(Termination.values());
        triggerSite = simulation.drawOneIn(3) ? TriggerSite.TIMER : chooseRandomly(TriggerSite.values());
        inputCount = simulation.drawOneIn(50) ? 150 : random.nextInt(25);
        limit = switch (factory) {
            case SEQUENTIAL -> 1;
            case AWAIT_EACH, ALL_AT_ONCE -> Integer.MAX_VALUE;
            default -> random.nextInt(1, 7);
        };
        bufferSize = random.nextInt(1, 12);
        failOneIn = chooseRandomly(1, 3, 20, Integer.MAX_VALUE, Integer.MAX_VALUE);
        throttleOneIn = simulation.drawOneIn(30) ? 1 : chooseRandomly(4, 20, Integer.MAX_VALUE, Integer.MAX_VALUE);
        simulation.hasAlwaysThrottledJob |= throttleOneIn == 1;
        visitsUntilTermination = random.nextInt(1, inputCount + 2);
        wrapperLimit =
                SharedLimit.builder().inFlight(10_000).timedBy(simulation.clock).build();
        strategy = createStrategy().timedBy(simulation.clock);
        chooseOptions();
    }

    private StrategyFor<? super Integer> createStrategy() {
        Duration hedgeAge = Duration.ofMillis(8);
        return switch (factory) {
            case SEQUENTIAL -> Strategy.sequential();
            case AWAIT_EACH -> Strategy.awaitEach();
            case ALL_AT_ONCE -> Strategy.allAtOnce();
            case BATCHES -> Strategy.batches(limit);
            case WINDOW -> Strategy.window(limit);
            case CHAIN -> Strategy.chain(limit);
            case POOL -> Strategy.pool(limit);
            case HEDGED -> Strategy.poolHedged(limit, hedgeAge, simulation.clock, chooseRandomly(0.1, 1.0));
            case HEDGED_CANCELLING ->
                Strategy.poolHedged(limit, hedgeAge, simulation.clock, 1).cancellingLosers();
            case LONGEST_FIRST -> Strategy.poolLongestFirst(limit, (Integer input) -> input * 7 % 5);
        };
    }

    private void chooseOptions() {
        applyOptionRandomly(
                2, "limitedBy", base -> base.limitedBy(simulation.sharedLimit.withPriority(random.nextInt(2))));
        applyOptionRandomly(3, "timeout", base -> base.timeout(TIMEOUT));
        applyOptionRandomly(3, "retrying", base -> base.retrying(3));
        applyOptionRandomly(
                4, "retryListener", base -> base.withRetryPolicy(RetryPolicy.DEFAULT.withListener(this::onRetry)));
        applyOptionRandomly(
                8,
                "maxRetryAfter",
                base -> base.withRetryPolicy(RetryPolicy.DEFAULT.withMaxRetryAfter(Duration.ofMillis(10))));
        applyOptionRandomly(4, "classifier", base -> base);
        applyOptionRandomly(4, "startingOn", base -> base.startingOn(this::execute));
        if (options.contains("limitedBy")) {
            applyOptionRandomly(4, "weighing", base -> base.weighing((Integer input) -> input % 12));
        }
        if (factory != Factory.CHAIN && factory != Factory.LONGEST_FIRST) {
            applyOptionRandomly(3, "perKey", base -> {
                if (simulation.drawOneIn(2)) {
                    options.add("keyedLimit");
                    keyLimit = simulation.maxInFlight;
                    simulation.keyedLimitUsed = true;
                    simulation.keyTimeoutsPossible |= options.contains("timeout");
                    return base.perKey(
                            (Integer input) -> getKey(input), simulation.keyedLimit, chooseRandomly(1, 4, 10_000));
                }
                keyLimit = random.nextInt(1, 3);
                return base.perKey((Integer input) -> getKey(input), keyLimit, chooseRandomly(1, 4, 10_000));
            });
        }
    }

    void start() {
        Iterable<Integer> source = simulation.drawOneIn(3) ? createInputs(inputCount) : createSource();
        long maxFailures = chooseRandomly(0L, 2L, Long.MAX_VALUE, Long.MAX_VALUE);
        Function<Integer, CompletableFuture<Integer>> operation = options.contains("classifier")
                ? Operations.withClassifier(this::startCall, this::classifyError)
                : this::startCall;
        job = switch (method) {
            case MAP -> strategy.<Integer, Integer>map(source, operation);
            case FOR_EACH -> strategy.<Integer>forEach(source, operation);
            case MAP_OUTCOMES -> strategy.<Integer, Integer>mapOutcomes(source, operation, maxFailures);
            case FOR_EACH_OUTCOME ->
                strategy.<Integer, Integer>forEachOutcome(
                        source, operation, maxFailures, outcome -> onResult(outcome.input()));
            case IN_ORDER -> strategy.<Integer, Integer>forEachInOrder(source, operation, bufferSize, this::onResult);
        };
        if (triggerSite == TriggerSite.TIMER && termination != Termination.THROW) {
            visitsUntilTermination = 1;
            simulation.scheduleAfter(random.nextInt(120), () -> visitSite(TriggerSite.TIMER));
        }
    }

    // User callbacks.

    /** Can be read only once. */
    private Iterable<Integer> createSource() {
        Iterator<Integer> iterator = createInputs(inputCount).iterator();
        return () -> new Iterator<>() {
            @Override
            public boolean hasNext() {
                return iterator.hasNext();
            }

            @Override
            public Integer next() {
                check(isDone() || isOnItsExecutor(), "the iterator was read off its executor");
                sourceThrew = true;
                visitSite(TriggerSite.ITERATOR);
                sourceThrew = false;
                return iterator.next();
            }
        };
    }

    private void execute(Runnable task) {
        visitSite(TriggerSite.EXECUTOR);
        Runnable markedTask = () -> {
            boolean wasOnExecutor = onExecutor;
            onExecutor = true;
            task.run();
            onExecutor = wasOnExecutor;
        };
        int delay = chooseRandomly(-1, 0, 0, 3, 70);
        if (delay < 0) {
            markedTask.run();
        } else {
            simulation.scheduleAfter(delay, markedTask);
        }
    }

    private Classification classifyError(Throwable error) {
        return error instanceof ThrottledException throttle
                ? throttle.delay().map(Classification::throttled).orElse(Classification.throttled())
                : chooseRandomly(Classification.permanent(), Classification.retryable());
    }

    private void onRetry(RetryPolicy.Event event) {
        check(!isDone(), "the retry listener was called after the job completed");
        check(
                started.contains((Integer) event.input())
                        && event.attempt() >= 1
                        && !event.delay().isNegative(),
                "a retry event is wrong: " + event);
    }

    private void onResult(int input) {
        check(isOnItsExecutor(), "the listener was called off its executor");
        check(!isDone(), "the listener was called after the job completed");
        check(
                !(terminationTriggered && termination == Termination.THROW && triggerSite == TriggerSite.LISTENER),
                "a listener that threw was called again");
        check(method != RunMethod.IN_ORDER || input == delivered.size(), "a result was delivered out of order");
        visitSite(TriggerSite.LISTENER);
        delivered.add(input);
    }

    private void visitSite(TriggerSite currentSite) {
        if (currentSite != triggerSite
                || termination == Termination.NONE
                || terminationTriggered
                || job == null
                || isDone()
                || --visitsUntilTermination > 0) {
            return;
        }
        terminationTriggered = true;
        switch (termination) {
            case STOP -> job.stop();
            case CANCEL -> job.cancel(true);
            case COMPLETE -> job.complete(null);
            default -> throw new RejectedExecutionException("thrown by the " + currentSite);
        }
    }

    // The server.

    private CompletableFuture<Integer> startCall(Integer input) {
        check(!isDone(), "an operation started after the job completed");
        check(!(terminationTriggered && termination == Termination.STOP), "an operation started after stop()");
        check(isOnItsExecutor(), "an operation started off its executor");
        started.add(input);
        check(method != RunMethod.IN_ORDER || started.size() - delivered.size() <= bufferSize, "the buffer overflowed");
        visitSite(TriggerSite.OPERATION);
        RuntimeException error = simulation.drawOneIn(throttleOneIn)
                ? chooseRandomly(new ThrottledException(), new ThrottledException(Duration.ofMillis(15)))
                : simulation.drawOneIn(failOneIn) ? new ArithmeticException() : null;
        // wrapperLimit would retry a ThrottledException itself.
        boolean terminatesLater =
                cancelBehavior == CancelBehavior.TERMINATES_LATER && !(error instanceof ThrottledException);
        CompletableFuture<Integer> stage = serveRequest(input, error);
        return terminatesLater ? wrapperLimit.call(() -> stage) : stage;
    }

    private CompletableFuture<Integer> serveRequest(int input, RuntimeException error) {
        boolean usesSharedLimit = options.contains("limitedBy");
        check(++serverInFlight <= limit, "the job's limit was exceeded");
        check(++serverInFlightByKey[getKey(input)] <= keyLimit, "a key's limit was exceeded");
        if (usesSharedLimit) {
            simulation.recordRequestStart();
        }
        long startNanos = simulation.clock.getNanos();
        boolean[] requestEnded = {false};
        Runnable endRequest = () -> {
            requestEnded[0] = true;
            serverInFlight--;
            serverInFlightByKey[getKey(input)]--;
            if (usesSharedLimit) {
                simulation.recordRequestEnd();
            }
        };
        CompletableFuture<Integer> stage = cancelBehavior != CancelBehavior.STOPS
                ? new NonCancellableFuture<>()
                : new CompletableFuture<>() {
                    @Override
                    public boolean cancel(boolean mayInterruptIfRunning) {
                        if (!requestEnded[0]) {
                            boolean lostHedge =
                                    factory == Factory.HEDGED_CANCELLING && succeededAtServer.contains(input);
                            expectDone |= !lostHedge && !hasTimedOut(startNanos);
                            endRequest.run();
                        }
                        return super.cancel(mayInterruptIfRunning);
                    }
                };
        Runnable respond = () -> {
            if (requestEnded[0]) {
                return;
            }
            endRequest.run();
            if (error == null) {
                succeededAtServer.add(input);
            }
            if (error == null && !isDone() && !hasTimedOut(startNanos)) {
                succeededInTime.add(input);
            }
            sawFailure |= error != null;
            boolean _ = error == null ? stage.complete(input) : stage.completeExceptionally(error);
        };
        if (simulation.drawOneIn(6)) {
            respond.run();
        } else {
            simulation.scheduleAfter(simulation.drawOneIn(6) ? random.nextInt(20, 90) : random.nextInt(12), respond);
        }
        return stage;
    }

    private boolean hasTimedOut(long startNanos) {
        return options.contains("timeout") && simulation.clock.getNanos() - startNanos >= TIMEOUT.toNanos();
    }

    // Invariants.

    void checkBetweenEvents() {
        if (expectDone) {
            check(isDone(), "a call was cancelled without a timeout, a hedge or termination");
        }
    }

    void checkFinalState() {
        if (!check(isDone(), "the job never completed")
                || !check(job.ledger().isDone(), "the ledger never completed")) {
            return;
        }
        if (!check(!job.ledger().isCompletedExceptionally(), "the ledger completed exceptionally")) {
            return;
        }
        Ledger<Integer, ?> ledger = job.ledger().join();
        Throwable cause = ledger.stoppedBy().orElse(null);
        check(cause == null || EXPECTED_CAUSES.contains(cause.getClass()), "the library threw " + cause);
        checkInputAccounting(ledger);
        checkResult(ledger);
    }

    private void checkInputAccounting(Ledger<Integer, ?> ledger) {
        List<Integer> finished = getInputs(ledger.finished().stream());
        List<Integer> failed = getInputs(ledger.finished().stream().filter(outcome -> !outcome.succeeded()));
        List<Integer> notStarted = new ArrayList<>();
        try {
            ledger.notStarted().forEach(notStarted::add);
            check(!sourceThrew, "notStarted() is readable although the source threw");
        } catch (IllegalStateException expected) {
            check(sourceThrew, "notStarted() threw although the source did not");
        }
        List<Integer> reported = new ArrayList<>(delivered);
        Stream.of(finished, ledger.cutOff(), notStarted).forEach(reported::addAll);
        if (method == RunMethod.FOR_EACH) {
            // forEach does not retain successful outcomes.
            List<Integer> unreported =
                    started.stream().filter(input -> !reported.contains(input)).toList();
            check(
                    succeededAtServer.containsAll(unreported),
                    "an input that did not succeed is missing from the ledger");
            reported.addAll(unreported);
        }
        reported.sort(null);
        String summary = "delivered " + delivered + ", finished " + finished + ", cut off " + ledger.cutOff()
                + ", not started " + notStarted;
        check(
                reported.equals(createInputs(sourceThrew ? reported.size() : inputCount)),
                "inputs are missing or duplicated: " + summary);
        check(notStarted.stream().noneMatch(started::contains), "notStarted() contains a started input: " + summary);
        check(started.containsAll(ledger.cutOff()), "an input was cut off before it started: " + summary);
        check(
                Stream.concat(ledger.cutOff().stream(), failed.stream()).noneMatch(succeededInTime::contains),
                "a success of " + succeededInTime + " was lost: " + summary);
        Job.Progress progress = job.progress();
        check(progress.started() == started.size(), "progress is wrong: " + progress);
        check(progress.retrying() == 0 && progress.hold().isEmpty(), "a job that has ended still waits: " + progress);
        check(
                progress.succeeded() + progress.failed()
                        == reported.size() - ledger.cutOff().size() - notStarted.size(),
                "progress is wrong: " + progress + " for " + summary);
        boolean complete = ledger.cutOff().isEmpty() && notStarted.isEmpty() && !sourceThrew;
        check(complete || ledger.stoppedBy().isPresent(), "a partial result is reported as complete: " + summary);
    }

    private void checkResult(Ledger<Integer, ?> ledger) {
        boolean ranToCompletion = ledger.stoppedBy().isEmpty();
        // A limit that has served nothing for the outage timeout fails all its waiters.
        boolean limitGaveUp = (simulation.hasAlwaysThrottledJob || options.contains("maxRetryAfter"))
                && ledger.stoppedBy().orElse(null) instanceof ThrottledException;
        boolean mayStopEarly = limitGaveUp
                || terminationTriggered
                || sawFailure
                || options.contains("timeout")
                || options.contains("weighing");
        check(
                ranToCompletion || mayStopEarly,
                "the job stopped without a failure or a termination request: " + ledger.stoppedBy());
        if (terminationTriggered && (termination == Termination.CANCEL || termination == Termination.COMPLETE)) {
            return;
        }
        if (method == RunMethod.MAP_OUTCOMES && job.isCompletedExceptionally()) {
            Throwable cause = ledger.stoppedBy().orElse(null);
            check(
                    cause instanceof ThrottledException || cause instanceof RejectedExecutionException,
                    "mapOutcomes failed although the user asked for its end: " + cause);
        } else if (method == RunMethod.MAP_OUTCOMES) {
            check(
                    !(ledger.stoppedBy().orElse(null) instanceof RejectedExecutionException)
                            || triggerSite == TriggerSite.OPERATION,
                    "mapOutcomes completed although the user did not ask for its end");
            check(
                    job.join() instanceof Outcomes<?, ?> outcomes
                            && outcomes.stoppedBy().equals(ledger.stoppedBy())
                            && outcomes.finished().equals(ledger.finished()),
                    "the outcomes differ from the ledger");
        } else if (check(ranToCompletion != job.isCompletedExceptionally(), "the future and the ledger disagree")
                && ranToCompletion) {
            check(method != RunMethod.MAP || createInputs(inputCount).equals(job.join()), "the results are wrong");
        }
    }

    private static List<Integer> getInputs(Stream<? extends Outcome<Integer, ?>> outcomes) {
        return outcomes.map(Outcome::input).toList();
    }

    private boolean isOnItsExecutor() {
        return onExecutor || !options.contains("startingOn");
    }

    private boolean isDone() {
        return job != null && job.isDone();
    }

    private boolean check(boolean condition, String message) {
        if (!condition) {
            simulation.violations.add(message + "\n    " + this);
        }
        return condition;
    }

    private static int getKey(int input) {
        return input * input / 3 % KEY_COUNT;
    }

    private void applyOptionRandomly(int oneIn, String name, UnaryOperator<StrategyFor<? super Integer>> option) {
        if (simulation.drawOneIn(oneIn)) {
            options.add(name);
            strategy = option.apply(strategy);
        }
    }

    @SafeVarargs
    private <T> T chooseRandomly(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    @Override
    public String toString() {
        return factory + "(" + limit + ")" + options + " " + method + " of " + inputCount + ", cancel " + cancelBehavior
                + (terminationTriggered ? ", " + termination + " by " + triggerSite : "") + ", fails 1/" + failOneIn
                + ", throttles 1/"
                + throttleOneIn;
    }
}
