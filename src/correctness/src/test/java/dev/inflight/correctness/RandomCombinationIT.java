package dev.inflight.correctness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.KeyedLimit;
import dev.inflight.SharedLimit;
import dev.inflight.testing.NonCancellableFuture;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The contract for any combination of factory, options, run method and termination, on the simulated clock. A seed
 * gives one {@link Simulation}: up to three {@linkplain RandomJob jobs} and a few single calls that may share a limit.
 * To try more seeds, pass {@code -Dseeds=1000000}.
 */
@SuppressWarnings("FutureReturnValueIgnored")
class RandomCombinationIT {
    private static final int SEED_COUNT = Integer.getInteger("seeds", 10_000);
    private static final int MAX_TIMER_COUNT = 100_000;

    @Test
    void keepsLimitsAtTheServerAndAccountsForEveryInput() {
        List<String> failedSeeds = new ArrayList<>();
        for (int seed = 0; seed < SEED_COUNT && failedSeeds.size() < 8; seed++) {
            Simulation simulation = new Simulation(seed);
            simulation.run();
            if (!simulation.violations.isEmpty()) {
                failedSeeds.add("\nseed " + seed + ": " + simulation.violations.getFirst() + "\n    "
                        + simulation.limitDescription);
            }
        }
        assertThat(failedSeeds).isEmpty();
    }

    static final class Simulation {
        final SimulatedClock clock = new SimulatedClock();
        final SplittableRandom random;
        /** Recorded and not thrown, because the library would treat a thrown error as the operation's failure. */
        final List<String> violations = new ArrayList<>();

        final SharedLimit sharedLimit;
        final KeyedLimit<Integer> keyedLimit;
        final int maxInFlight;
        private String limitDescription;
        private int serverInFlight;
        boolean hasAlwaysThrottledJob;
        boolean keyedLimitUsed;
        /** After a run of timeouts, a key admits one call until it has answered. */
        boolean keyTimeoutsPossible;

        Simulation(long seed) {
            random = new SplittableRandom(seed);
            maxInFlight = random.nextInt(1, 7);
            limitDescription = "inFlight(" + maxInFlight + ")";
            SharedLimit.Builder limit =
                    SharedLimit.builder().inFlight(maxInFlight).timedBy(clock);
            applyOptionRandomly("rate", () -> limit.rate(5, Duration.ofMillis(20), random.nextInt(1, 4)));
            applyOptionRandomly("budget", () -> limit.budget(10, Duration.ofMillis(20)));
            applyOptionRandomly("adaptive", limit::adaptive);
            applyOptionRandomly("inline", limit::startingWaitersInline);
            applyOptionRandomly("store", () -> limit.withStore(new SimulatedStore(clock, random.nextInt(3)), "api"));
            sharedLimit = limit.build();
            keyedLimit = limit.buildPerKey();
        }

        boolean drawOneIn(int denominator) {
            return random.nextInt(denominator) == 0;
        }

        void scheduleAfter(long millis, Runnable task) {
            clock.schedule(
                    () -> {
                        try {
                            task.run();
                        } catch (RuntimeException | Error thrown) {
                            violations.add("exception propagated to the caller: " + thrown + " at "
                                    + thrown.getStackTrace()[0]);
                        }
                    },
                    millis,
                    TimeUnit.MILLISECONDS);
        }

        void recordRequestStart() {
            if (++serverInFlight > maxInFlight) {
                violations.add("serverInFlight=" + serverInFlight + " exceeds maxInFlight=" + maxInFlight);
            }
        }

        void recordRequestEnd() {
            serverInFlight--;
        }

        private void applyOptionRandomly(String name, Runnable option) {
            if (drawOneIn(5)) {
                limitDescription += " " + name;
                option.run();
            }
        }

        private void run() {
            List<RandomJob> jobs = Stream.generate(() -> new RandomJob(this))
                    .limit(random.nextInt(1, 4))
                    .toList();
            jobs.forEach(job -> scheduleAfter(random.nextInt(20), job::start));
            List<CompletableFuture<?>> calls = new ArrayList<>();
            for (int remaining = random.nextInt(4); remaining > 0; remaining--) {
                scheduleAfter(random.nextInt(50), () -> calls.add(startSingleCall()));
            }
            if (drawOneIn(5)) {
                scheduleAfter(random.nextInt(50), () -> sharedLimit.setLimit(1));
                scheduleAfter(random.nextInt(100), () -> sharedLimit.setLimit(maxInFlight));
            }
            int timerCount = 0;
            while (timerCount < MAX_TIMER_COUNT && clock.fireNext()) {
                timerCount++;
                jobs.forEach(RandomJob::checkBetweenEvents);
            }
            jobs.forEach(RandomJob::checkFinalState);
            if (timerCount == MAX_TIMER_COUNT) {
                violations.add("timers still pending after MAX_TIMER_COUNT=" + MAX_TIMER_COUNT);
            }
            if (!calls.stream().allMatch(CompletableFuture::isDone)) {
                violations.add("a single call never completed");
            }
            for (int key = 0; key < RandomJob.KEY_COUNT; key++) {
                checkAllPermitsAreFree(key);
            }
            if (sharedLimit.inFlight() != 0) {
                violations.add(sharedLimit.inFlight() + " permits are held at the end by " + jobs);
            }
        }

        /** As many calls as the key has permits must get one, though none of them ends. */
        private void checkAllPermitsAreFree(int key) {
            if (limitDescription.contains("adaptive") || !keyedLimitUsed) {
                return;
            }
            int[] startedCount = {0};
            for (int count = 0; count < maxInFlight; count++) {
                keyedLimit.call(key, () -> {
                    startedCount[0]++;
                    return new CompletableFuture<>();
                });
            }
            while (clock.fireNext()) {
                // Pauses and rates pass.
            }
            if (startedCount[0] < (keyTimeoutsPossible ? 1 : maxInFlight)) {
                violations.add("key " + key + " has " + startedCount[0] + " free permits of " + maxInFlight);
            }
        }

        private CompletableFuture<?> startSingleCall() {
            SharedLimit view =
                    drawOneIn(3) ? sharedLimit.withMaxWait(Duration.ofMillis(random.nextInt(3) * 10L)) : sharedLimit;
            CompletableFuture<?> call = view.call(() -> {
                CompletableFuture<Integer> stage = new NonCancellableFuture<>();
                recordRequestStart();
                scheduleAfter(random.nextInt(30), () -> {
                    recordRequestEnd();
                    stage.complete(0);
                });
                return stage;
            });
            if (drawOneIn(3)) {
                scheduleAfter(random.nextInt(30), () -> call.cancel(true));
            }
            return call;
        }
    }
}
