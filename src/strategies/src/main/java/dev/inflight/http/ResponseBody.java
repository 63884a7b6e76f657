package dev.inflight.http;

import dev.inflight.internal.concurrent.OpenResult;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Stands between the client and the user's body subscriber, and completes when the body has ended or been closed. The client
 * calls the subscriber's methods serially, and any thread may abort.
 */
final class ResponseBody<B extends @Nullable Object> extends OpenResult
        implements HttpResponse.BodySubscriber<B>, Flow.Subscription {
    private final HttpResponse.BodySubscriber<B> subscriber;
    private final AtomicLong demand = new AtomicLong();
    private final AtomicBoolean aborted = new AtomicBoolean();
    /** 1 for a body that has not been aborted, and 1 for a signal in progress. Whoever takes it to 0 signals the abort. */
    private final AtomicInteger pendingCount = new AtomicInteger(2);

    private volatile Flow.@Nullable Subscription subscription;

    ResponseBody(HttpResponse.BodySubscriber<B> subscriber) {
        this.subscriber = subscriber;
    }

    @Override
    public boolean isAwaitingReader() {
        return !isDone() && demand.get() == 0;
    }

    @Override
    public void abort() {
        if (!isDone() && aborted.compareAndSet(false, true)) {
            // First, or the cancellation could reach the reader as the body's end.
            decrementPendingCount();
            cancel();
        }
    }

    @Override
    public CompletionStage<B> getBody() {
        return subscriber.getBody();
    }

    @Override
    public void onSubscribe(Flow.Subscription upstream) {
        subscription = upstream;
        subscriber.onSubscribe(this);
        decrementPendingCount();
        if (aborted.get()) {
            upstream.cancel();
        }
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        demand.decrementAndGet();
        signal(() -> subscriber.onNext(buffers));
    }

    @Override
    public void onError(Throwable error) {
        complete(true);
        signal(() -> subscriber.onError(error));
    }

    @Override
    public void onComplete() {
        complete(true);
        signal(subscriber::onComplete);
    }

    @Override
    public void request(long count) {
        demand.accumulateAndGet(count, (sum, added) -> sum + added < 0 ? Long.MAX_VALUE : sum + added);
        Objects.requireNonNull(subscription).request(count);
    }

    @Override
    public void cancel() {
        Flow.Subscription upstream = subscription;
        if (upstream != null) {
            upstream.cancel();
        }
        complete(true);
    }

    private void signal(Runnable signal) {
        if (pendingCount.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0) {
            try {
                signal.run();
            } finally {
                decrementPendingCount();
            }
        }
    }

    private void decrementPendingCount() {
        if (pendingCount.decrementAndGet() == 0) {
            subscriber.onError(new IOException("the response body was aborted: its call timed out or was cancelled"));
        }
    }
}
