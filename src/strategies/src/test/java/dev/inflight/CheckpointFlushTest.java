package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.awaitFailure;
import static dev.inflight.testing.TestFutures.getError;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.testing.Await;
import dev.inflight.testing.CallCounter;
import dev.inflight.testing.ManualOperation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a checkpoint flushes the user's output, and what it records before and after. */
class CheckpointFlushTest {
    private final ManualOperation manual = new ManualOperation();
    private final List<Integer> buffered = new ArrayList<>();
    private final Set<Integer> flushed = ConcurrentHashMap.newKeySet();
    private Path path;

    @BeforeEach
    void createPath(@TempDir Path directory) {
        path = directory.resolve("job.checkpoint");
    }

    @ParameterizedTest
    @ValueSource(strings = {"forEachOutcome", "forEachInOrder", "startingOn"})
    void anIdIsRecordedOnlyAfterAFlushThatBeganAfterItsListenerReturned(String variant) {
        CallCounter callbacks = new CallCounter();
        Set<Integer> recordedEarly = ConcurrentHashMap.newKeySet();
        Strategy pool = variant.equals("startingOn")
                ? Strategy.pool(16).startingOn(Thread::startVirtualThread)
                : Strategy.pool(16);
        StrategyFor<Integer> strategy = pool.withCheckpoint(path, Object::toString, () -> {
            callbacks.recordStart();
            readIds().stream().filter(id -> !flushed.contains(id)).forEach(recordedEarly::add);
            flushBuffer();
            callbacks.recordEnd();
        });
        Consumer<Integer> write = result -> {
            callbacks.recordStart();
            // Gives a concurrent flush time to overlap.
            LockSupport.parkNanos(10_000);
            buffered.add(result);
            callbacks.recordEnd();
        };
        Function<Integer, CompletableFuture<Integer>> operation = Blocking.of(input -> input);

        var job = variant.equals("forEachInOrder")
                ? strategy.forEachInOrder(createInputs(400), operation, 50, write)
                : strategy.forEachOutcome(createInputs(400), operation, outcome -> write.accept(outcome.value()));
        job.join();

        assertThat(recordedEarly).isEmpty();
        assertThat(callbacks.getPeak())
                .as("concurrent flushes and listener calls")
                .isOne();
        assertThat(flushed).hasSize(400);
        assertThat(readIds()).isEqualTo(flushed);
    }

    @Test
    void flushesInGroups() {
        AtomicInteger flushCount = new AtomicInteger();

        Strategy.pool(100)
                .withCheckpoint(path, Object::toString, flushCount::incrementAndGet)
                .forEachOutcome(createInputs(20_000), input -> completedFuture(input), _ -> {})
                .join();

        assertThat(flushCount.get()).isBetween(1, 20_000 / 10);
    }

    @Test
    void aJobThatWaitsHasFlushedAndRecordedWhatItDelivered() {
        var job = startJob(this::flushBuffer);

        manual.succeed(1);

        Await.waitUntil("input 1 is recorded", () -> readIds().equals(Set.of(1)));
        assertThat(flushed).containsExactly(1);
        job.cancel(true);
    }

    @Test
    void theLastFlushCoversFailuresToo() {
        Strategy.pool(2)
                .withCheckpoint(path, (Integer input) -> input.toString(), this::flushBuffer)
                .forEachOutcome(
                        createInputs(3), _ -> failedFuture(new IOException()), outcome -> buffered.add(outcome.input()))
                .join();

        assertThat(flushed).containsExactlyInAnyOrder(0, 1, 2);
        assertThat(readIds()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJobThatEndsEarlyHasFlushedAndRecordedWhatItDelivered(boolean isStopped) {
        var job = startJob(this::flushBuffer);
        manual.succeed(0);

        if (isStopped) {
            job.stop();
            while (!job.isDone()) {
                manual.succeedAll();
            }
        } else {
            manual.fail(1, new IOException());
        }
        awaitFailure(job);

        assertThat(buffered).isEmpty();
        assertThat(readIds()).contains(0).isEqualTo(flushed);
    }

    @Test
    void aFlushThatThrowsFailsTheJobAndRecordsNothing() {
        IOException failure = new IOException("the transaction was rolled back");
        AtomicInteger flushCount = new AtomicInteger();
        // A later flush would succeed, with the output of the first already lost.
        var job = startJob(() -> {
            if (flushCount.incrementAndGet() == 1) {
                throw failure;
            }
        });

        while (!job.isDone()) {
            manual.succeedAll();
        }

        assertThat(getError(job)).isSameAs(failure);
        assertThat(readIds()).isEmpty();
        assertThat(job.ledger().join().remaining()).containsExactlyElementsOf(createInputs(100));
    }

    @Test
    void progressShowsTheSkippedInputs() {
        StrategyFor<Integer> strategy = Strategy.pool(2).withCheckpoint(path, Object::toString, () -> {});
        strategy.forEach(createInputs(7), input -> completedFuture(input)).join();

        var rerun = strategy.forEach(createInputs(10), input -> completedFuture(input));
        rerun.join();

        assertThat(rerun.progress().skipped()).isEqualTo(7);
        assertThat(rerun.toString()).contains("10 succeeded", "7 skipped");
    }

    /** Returns when its first two calls have started. */
    private Job<Integer, Integer, Void> startJob(StrategyFor.Flush flush) {
        Job<Integer, Integer, Void> job = Strategy.pool(2)
                .withCheckpoint(path, (Integer input) -> input.toString(), flush)
                .forEachOutcome(createInputs(100), manual, 0, outcome -> {
                    if (outcome.succeeded()) {
                        buffered.add(outcome.input());
                    }
                });
        Await.waitUntil("two calls start", () -> manual.startedInputs.size() == 2);
        return job;
    }

    private void flushBuffer() {
        flushed.addAll(buffered);
        buffered.clear();
    }

    /** A line is a checksum, a space and an id. The last line may be incomplete. */
    private Set<Integer> readIds() {
        try {
            return Pattern.compile("(?m)^\\p{XDigit}{8} (\\d+)\n")
                    .matcher(Files.readString(path))
                    .results()
                    .map(line -> Integer.valueOf(line.group(1)))
                    .collect(Collectors.toSet());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
