package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static dev.inflight.testing.TestFutures.assertProgress;
import static dev.inflight.testing.TestFutures.getError;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Job;
import dev.inflight.Outcome;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job whose results add inputs: here a binary tree of 255 pages. */
class RecursiveJobTest {
    private final ScriptedServer server = new ScriptedServer();
    private final Strategy pool = Strategy.pool(8).timedBy(server.clock);

    private static List<Integer> getChildren(int page) {
        return page < 127 ? List.of(2 * page + 1, 2 * page + 2) : List.of();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pool", "window", "batches", "chain", "longestFirst", "awaitEach", "perKey", "shared"})
    void everyPageIsVisitedOnce(String kind) {
        StrategyFor<? super Integer> strategy = switch (kind) {
            case "window" -> Strategy.window(8);
            case "batches" -> Strategy.batches(8);
            case "chain" -> Strategy.chain(8);
            case "longestFirst" -> Strategy.poolLongestFirst(8, (Integer page) -> page);
            case "awaitEach" -> Strategy.awaitEach();
            case "perKey" ->
                pool.perKey(
                        (Integer page) -> page % 3,
                        server.createLimitBuilder().rate(100, ofSeconds(1)).<Integer>buildPerKey());
            case "shared" ->
                Strategy.pool(server.createLimitBuilder().inFlight(8).build());
            default -> pool;
        };

        var job = strategy.<Integer, Integer>forEachRecursively(List.of(0), server, RecursiveJobTest::getChildren);
        server.awaitResult(job);

        assertThat(server.getInputs()).containsExactlyInAnyOrderElementsOf(createInputs(255));
        assertProgress(job, 255, 255, 0);
    }

    @Test
    void aMillionPagesInARowUseConstantStack() {
        Job<Integer, Integer, Void> job = pool.forEachRecursively(
                List.of(0), CompletableFuture::completedFuture, page -> page < 999_999 ? List.of(page + 1) : List.of());

        assertThat(job).isCompleted();
        assertThat(job.progress().succeeded()).isEqualTo(1_000_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"stop", "cancel", "failure", "getChildren throws"})
    void theLedgerOfAnEarlyEndLeadsToEveryOtherPage(String end) {
        server.setScript(request -> end.equals("failure") && request.input() == 20 && request.attempt() == 1
                ? serverError()
                : successAfter(10));
        List<Integer> visited = new ArrayList<>();
        boolean[] throwsOnce = {end.equals("getChildren throws")};
        Function<Integer, List<Integer>> visit = page -> {
            if (page == 20 && throwsOnce[0]) {
                throwsOnce[0] = false;
                throw new IllegalStateException();
            }
            visited.add(page);
            return getChildren(page);
        };
        Job<Integer, Integer, Void> job = pool.forEachRecursively(List.of(0), server, visit);
        server.runUntil(95 * MILLISECOND_NANOS);
        if (end.equals("stop")) {
            job.stop();
        } else {
            job.cancel(true);
        }

        Iterable<Integer> remaining = server.awaitResult(job.ledger()).remaining();
        assertThat(job).isCompletedExceptionally();
        server.awaitResult(pool.<Integer, Integer>forEachRecursively(remaining, server, visit));

        assertThat(visited).containsExactlyInAnyOrderElementsOf(createInputs(255));
    }

    @Test
    void withAListenerTheJobGoesOnAfterAFailure() {
        server.setScript(request -> request.input() == 1 ? serverError() : successAfter(10));
        List<Outcome<Integer, Integer>> outcomes = new ArrayList<>();

        server.awaitResult(pool.<Integer, Integer>forEachRecursively(
                List.of(0), server, RecursiveJobTest::getChildren, outcomes::add));

        assertThat(outcomes)
                .hasSize(255 - 126)
                .filteredOn(outcome -> !outcome.succeeded())
                .map(Outcome::input)
                .containsExactly(1);
    }

    @Test
    void childrenAreReadLazily() {
        AtomicInteger readCount = new AtomicInteger();
        Iterable<Integer> children = () ->
                Stream.generate(readCount::incrementAndGet).limit(2_000_000).iterator();
        var job = Strategy.pool(4).forEachRecursively(List.of(0), server, page -> page == 0 ? children : List.of());

        server.runUntil(100 * MILLISECOND_NANOS);

        assertThat(job).isNotDone();
        assertThat(server.requests).hasSizeGreaterThan(30);
        assertThat(readCount.get()).isLessThanOrEqualTo(server.requests.size() + 4);
    }

    @Test
    void theLedgerHasTheChildrenThatWereNotRead() {
        var job = Strategy.pool(1)
                .forEachRecursively(List.of(0), server, page -> page == 0 ? List.of(1, 2, 3) : List.of(10 * page));
        server.runUntil(25 * MILLISECOND_NANOS);

        job.cancel(true);

        assertThat(job.ledger().join().remaining()).containsExactlyInAnyOrder(2, 3, 10);
    }

    @Test
    void anIteratorOfChildrenThatThrowsFailsTheJob() {
        Iterable<Integer> children =
                () -> Stream.of(1, 0).map(divisor -> 1 / divisor).iterator();

        var job = Strategy.pool(1).forEachRecursively(List.of(0), server, page -> page == 0 ? children : List.of());
        server.clock.runUntilDone(job);

        assertThat(getError(job)).isInstanceOf(ArithmeticException.class);
    }
}
