package dev.inflight.contender;

import dev.inflight.Strategy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;

/** The pool's methods that stream results in input order. Like the ordered operators' adapters, each fills a list. */
public final class InOrder {
    /** The buffer size that the manual recommends, as a multiple of the limit. */
    public static final int BUFFER_SIZE_PER_SLOT = 20;

    private InOrder() {}

    static int getBufferSize(Settings settings) {
        return (int) Math.min(Integer.MAX_VALUE, (long) BUFFER_SIZE_PER_SLOT * settings.limit());
    }

    static Runner openConsumer(int limit, int bufferSize) {
        Strategy pool = Strategy.pool(limit);
        return (inputs, operation) -> {
            List<Integer> results = new ArrayList<>(inputs.size());
            return pool.forEachInOrder(inputs, operation, bufferSize, results::add)
                    .thenApply(_ -> results);
        };
    }

    static Runner openPublisher(int limit, int bufferSize) {
        Strategy pool = Strategy.pool(limit);
        return (inputs, operation) -> {
            ListSubscriber subscriber = new ListSubscriber(inputs.size());
            pool.<Integer, Integer>publishInOrder(inputs, operation, bufferSize).subscribe(subscriber);
            return subscriber.job;
        };
    }

    /** {@link ReactorPeers#openFlatMapSequential} with only that operator replaced. */
    @SuppressWarnings("NullAway") // Only an empty Mono gives null.
    static Runner openReactorTransform(int limit, int bufferSize) {
        Strategy pool = Strategy.pool(limit);
        return (inputs, operation) -> Flux.fromIterable(inputs)
                .transform(source -> JdkFlowAdapter.flowPublisherToFlux(pool.<Integer, Integer>transformInOrder(
                        JdkFlowAdapter.publisherToFlowPublisher(source), operation, bufferSize)))
                .<List<Integer>>collect(() -> new ArrayList<>(inputs.size()), List::add)
                .toFuture();
    }

    private static final class ListSubscriber implements Flow.Subscriber<Integer> {
        private final CompletableFuture<List<Integer>> job = new CompletableFuture<>();
        private final List<Integer> results;

        ListSubscriber(int size) {
            results = new ArrayList<>(size);
        }

        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(Integer result) {
            results.add(result);
        }

        @Override
        public void onError(Throwable error) {
            job.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            job.complete(results);
        }
    }
}
