package dev.inflight.correctness;

import static dev.inflight.correctness.ScriptedServer.MILLISECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.SECOND_NANOS;
import static dev.inflight.correctness.ScriptedServer.serverError;
import static dev.inflight.correctness.ScriptedServer.successAfter;
import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Ledger;
import dev.inflight.Outcome;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.testing.ManualOperation;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Results in input order, to a consumer and to a subscriber. */
@SuppressWarnings("FutureReturnValueIgnored") // The tests assert on the server's request log.
class InOrderTest {
    private final ScriptedServer server = new ScriptedServer();
    private final List<Integer> delivered = new ArrayList<>();
    private final RecordingSubscriber subscriber = new RecordingSubscriber();

    @Test
    void refillsBehindASlowCallUntilTheBufferIsFull() {
        server.setScript(request -> successAfter(request.input() == 0 ? 1000 : 10));
        var job = Strategy.pool(5).forEachInOrder(createInputs(200), server, 45, delivered::add);

        server.runUntil(105 * MILLISECOND_NANOS);
        assertThat(server.requests).hasSize(45);
        server.runUntil(999 * MILLISECOND_NANOS);
        assertThat(server.requests).hasSize(45);
        assertThat(delivered).isEmpty();

        server.awaitResult(job);
        assertThat(delivered).isEqualTo(createInputs(200));
        assertThat(server.getPeak()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 5, 17, 100, Integer.MAX_VALUE})
    void everyFactoryKeepsTheOrderAndTheBufferSize(int bufferSize) {
        Random random = new Random(bufferSize);
        server.setScript(request -> {
            assertThat(request.input() - delivered.size()).isLessThan(bufferSize);
            return successAfter(random.nextInt(10) == 0 ? 500 : random.nextInt(20));
        });
        for (StrategyFor<? super Integer> strategy : List.<StrategyFor<? super Integer>>of(
                Strategy.pool(5),
                Strategy.chain(5),
                Strategy.window(5),
                Strategy.batches(5),
                Strategy.sequential(),
                Strategy.allAtOnce(),
                Strategy.awaitEach(),
                Strategy.poolHedged(5, ofMillis(50), server.clock),
                Strategy.poolLongestFirst(5, (Integer input) -> input % 7),
                Strategy.pool(server.createLimitBuilder().inFlight(5).build()))) {
            delivered.clear();
            server.awaitResult(
                    strategy.<Integer, Integer>forEachInOrder(createInputs(300), server, bufferSize, delivered::add));
            assertThat(delivered).isEqualTo(createInputs(300));
        }
    }

    @Test
    void aFailureLeavesBufferedResultsInTheLedger() {
        server.setScript(request -> request.input() == 2 ? serverError() : successAfter(request.input() < 5 ? 1 : 100));

        Ledger<Integer, Integer> ledger = server.awaitResult(Strategy.pool(3)
                .<Integer, Integer>forEachInOrder(createInputs(10), server, 20, delivered::add)
                .ledger());

        assertThat(delivered).containsExactly(0, 1);
        assertThat(ledger.finished()).map(Outcome::input).containsExactly(2, 3, 4);
        assertThat(ledger.remaining())
                .containsExactlyElementsOf(createInputs(10).subList(2, 10));
    }

    @Test
    void stopDeliversTheResultsOfCallsInFlight() {
        server.setScript(request -> successAfter(100 - request.input()));
        var job = Strategy.pool(5).forEachInOrder(createInputs(10), server, 20, delivered::add);

        job.stop();

        assertThat(server.awaitResult(job.ledger()).remaining()).containsExactly(5, 6, 7, 8, 9);
        assertThat(delivered).isEqualTo(createInputs(5));
        assertThat(job).isCancelled();
    }

    @Test
    void aPublisherRunsOneBufferAheadOfDemand() {
        Strategy.pool(5).publishInOrder(createInputs(100), server, 20).subscribe(subscriber);

        subscriber.subscription.request(7);
        server.runUntil(SECOND_NANOS);
        assertThat(delivered).isEqualTo(createInputs(7));
        assertThat(server.requests).hasSize(27);

        subscriber.subscription.request(93);
        server.awaitResult(subscriber.completion);
        assertThat(delivered).isEqualTo(createInputs(100));
    }

    @Test
    void cancellingASubscriptionCancelsItsCallsAndItsSource() {
        ManualOperation operation = new ManualOperation();
        try (SubmissionPublisher<Integer> source = new SubmissionPublisher<>(Runnable::run, 256)) {
            Strategy.pool(2).transformInOrder(source, operation, 10).subscribe(subscriber);
            createInputs(5).forEach(source::submit);

            subscriber.subscription.cancel();

            assertThat(operation.startedInputs)
                    .hasSize(2)
                    .allMatch(input -> operation.getStage(input).isCancelled());
            assertThat(source.hasSubscribers()).isFalse();
        }
    }

    @Test
    void everyStrategyFollowsAnIntermittentSource() {
        for (StrategyFor<? super Integer> strategy : List.<StrategyFor<? super Integer>>of(
                Strategy.pool(3),
                Strategy.chain(3),
                Strategy.window(3),
                Strategy.batches(3),
                Strategy.awaitEach(),
                Strategy.poolLongestFirst(3, (Integer input) -> input),
                Strategy.pool(3).timedBy(server.clock).perKey((Integer input) -> input % 2, 1),
                Strategy.pool(
                        server.createLimitBuilder().rate(100, ofSeconds(1)).build()))) {
            RecordingSubscriber recorder = new RecordingSubscriber();
            delivered.clear();
            try (SubmissionPublisher<Integer> source = new SubmissionPublisher<>(server.clock, 256)) {
                strategy.<Integer, Integer>transformInOrder(source, server, 4).subscribe(recorder);
                recorder.subscription.request(Long.MAX_VALUE);
                for (int sent = 0; sent < 35; sent += 7) {
                    IntStream.range(sent, sent + 7).forEach(source::submit);
                    server.runUntil(server.clock.getNanos() + SECOND_NANOS);
                    assertThat(delivered).isEqualTo(createInputs(sent + 7));
                }
            }
            server.awaitResult(recorder.completion);
        }
    }

    @Test
    void aSourceErrorReachesTheSubscriberUnwrapped() {
        Exception sourceError = new IllegalStateException("connection lost");
        try (SubmissionPublisher<Integer> source = new SubmissionPublisher<>(Runnable::run, 256)) {
            Strategy.pool(2).transformInOrder(source, server, 10).subscribe(subscriber);
            subscriber.subscription.request(100);
            createInputs(10).forEach(source::submit);
            source.closeExceptionally(sourceError);
        }

        Throwable receivedError = server.awaitResult(subscriber.completion.handle((_, error) -> error));
        assertThat(receivedError).isSameAs(sourceError);
    }

    @Test
    void aNullResultFailsAPublisherButNotAConsumer() {
        Strategy.pool(2)
                .<Integer, Integer>publishInOrder(createInputs(1), input -> completedFuture(null), 5)
                .subscribe(subscriber);
        subscriber.subscription.request(1);
        Strategy.pool(2)
                .<Integer, Integer>forEachInOrder(createInputs(1), input -> completedFuture(null), 5, delivered::add);

        assertThat(subscriber.completion).isCompletedExceptionally();
        assertThat(delivered).singleElement().isNull();
    }

    private final class RecordingSubscriber implements Flow.Subscriber<Integer> {
        final CompletableFuture<Void> completion = new CompletableFuture<>();
        Flow.Subscription subscription;

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            this.subscription = subscription;
        }

        @Override
        public void onNext(Integer item) {
            delivered.add(item);
        }

        @Override
        public void onError(Throwable error) {
            completion.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            completion.complete(null);
        }
    }
}
