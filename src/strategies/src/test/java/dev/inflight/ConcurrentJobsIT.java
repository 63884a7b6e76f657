package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.spi.LimitStore;
import dev.inflight.testing.Await;
import dev.inflight.testing.NonCancellableFuture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Random jobs that share limits on real threads, with throttling, failures, listeners and early ends. */
class ConcurrentJobsIT {
    /** For a longer search, pass {@code -Drounds=20000}. */
    private static final int ROUND_COUNT = Integer.getInteger("rounds", 300);

    private static final int INPUT_COUNT = 40;
    private static final int KEY_COUNT = 3;
    private static final RetryPolicy QUICK_RETRIES =
            RetryPolicy.ofAttempts(3).withBackoff(Duration.ZERO, Duration.ZERO);

    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(4);
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void everyInputIsAccountedForAndEveryPermitComesBack() {
        for (int seed = 0; seed < ROUND_COUNT; seed++) {
            Random random = new Random(seed);
            int limit = 1 + random.nextInt(4);
            SharedLimit.Builder builder = SharedLimit.builder().inFlight(limit);
            if (random.nextInt(4) == 0) {
                builder.startingWaitersInline();
            }
            if (random.nextInt(3) == 0) {
                builder.withStore(LimitStore.inMemory(), "api");
            }
            Server server = new Server(builder.build(), builder.buildPerKey(), limit, seed);
            List<CompletableFuture<?>> checks = new ArrayList<>();
            for (int count = 0; count < 3; count++) {
                checks.add(startJob(server, new Random(random.nextLong())));
                checks.add(server.limit.call(() -> server.call(0)).handle((_, _) -> null));
            }

            assertThat(CompletableFuture.allOf(checks.toArray(CompletableFuture[]::new)))
                    .as("seed %d", seed)
                    .succeedsWithin(Await.TIMEOUT);
            Await.waitUntil("all permits of seed " + seed + " are back", () -> server.limit.inFlight() == 0);
            assertThat(violations).as("seed %d", seed).isEmpty();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<?> startJob(Server server, Random random) {
        Strategy base = (random.nextInt(4) == 0
                        ? Strategy.poolHedged(3, Duration.ofNanos(50_000))
                        : Strategy.pool(1 + random.nextInt(6)))
                .limitedBy(server.limit.withPriority(random.nextInt(2)));
        base = random.nextBoolean() ? base.withRetryPolicy(QUICK_RETRIES) : base;
        base = random.nextInt(4) == 0 ? base.startingOn(threads) : base;
        boolean keyed = random.nextBoolean();
        StrategyFor<? super Integer> strategy =
                keyed ? base.perKey((Integer input) -> input % KEY_COUNT, server.keyLimit) : base;
        Iterable<Integer> inputs = random.nextBoolean()
                ? createInputs(INPUT_COUNT)
                : () -> createInputs(INPUT_COUNT).iterator();
        List<Object> accounted = new ArrayList<>();
        Function<Integer, CompletableFuture<Integer>> operation = input -> server.call(input);
        Job<Integer, Integer, ?> job = random.nextBoolean()
                ? strategy.<Integer, Integer>mapOutcomes(inputs, operation)
                : strategy.<Integer, Integer>forEachOutcome(
                        inputs, operation, outcome -> accounted.add(outcome.input()));
        int end = random.nextInt(4);
        if (end < 2) {
            Runnable endJob = end == 0 ? job::stop : () -> job.cancel(true);
            threads.schedule(endJob, random.nextInt(2000), TimeUnit.MICROSECONDS);
        }
        return job.ledger().thenAccept(ledger -> {
            ledger.finished().forEach(outcome -> accounted.add(outcome.input()));
            accounted.addAll(ledger.cutOff());
            ledger.notStarted().forEach(accounted::add);
            assertThat(accounted).containsExactlyInAnyOrderElementsOf(createInputs(INPUT_COUNT));
            assertThat(end < 2 || ledger.stoppedBy().isEmpty()).isTrue();
        });
    }

    /** It goes on with a call after a cancellation. */
    private final class Server {
        private final SharedLimit limit;
        private final KeyedLimit<Integer> keyLimit;
        private final int maxInFlight;
        private final Random random;
        private final AtomicInteger inFlight = new AtomicInteger();

        Server(SharedLimit limit, KeyedLimit<Integer> keyLimit, int maxInFlight, int seed) {
            this.limit = limit;
            this.keyLimit = keyLimit;
            this.maxInFlight = maxInFlight;
            random = new Random(seed);
        }

        @SuppressWarnings("FutureReturnValueIgnored")
        CompletableFuture<Integer> call(int input) {
            if (inFlight.incrementAndGet() > maxInFlight) {
                violations.add("more than " + maxInFlight + " in flight");
            }
            int draw = random.nextInt(100);
            CompletableFuture<Integer> stage = new NonCancellableFuture<>();
            Runnable answer = () -> {
                inFlight.decrementAndGet();
                if (draw < 5) {
                    stage.completeExceptionally(
                            draw == 0 ? new ThrottledException(Duration.ofNanos(100_000)) : new IOException());
                } else {
                    stage.complete(input);
                }
            };
            if (draw % 4 == 1) {
                answer.run();
            } else {
                threads.schedule(answer, draw % 4 == 2 ? draw : 0, TimeUnit.MICROSECONDS);
            }
            return stage;
        }
    }
}
