package dev.inflight.internal.source;

import dev.inflight.internal.concurrent.JobControl;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A publisher's items. Only the job's owner makes requests, so they are serial, as the rules of {@link Flow} demand. */
@SuppressWarnings("NullAway.Init") // The job opens it before the publisher can signal.
public final class PublisherInputSource extends InputSource implements Flow.Subscriber<Object> {
    private static final int MAX_PREFETCH = 64;

    private final Flow.Publisher<?> publisher;
    private final int prefetch;
    private final Queue<Object> items = new ConcurrentLinkedQueue<>();
    private JobControl job;
    private Flow.@Nullable Subscription subscription;
    private boolean closed;
    private volatile boolean completed;
    private volatile @Nullable Throwable error;
    /** Requested and not yet taken. */
    private int outstandingCount;

    public PublisherInputSource(Flow.Publisher<?> publisher, int bufferSize) {
        this.publisher = publisher;
        prefetch = Math.min(bufferSize, MAX_PREFETCH);
    }

    @Override
    public void open(JobControl connected) {
        job = connected;
        publisher.subscribe(this);
    }

    @Override
    protected boolean isInputAvailable() {
        if (subscription != null && outstandingCount <= prefetch / 2 && !completed) {
            int count = prefetch - outstandingCount;
            outstandingCount = prefetch;
            subscription.request(count);
        }
        Throwable failure = error;
        if (failure != null && items.isEmpty()) {
            throw new CompletionException(failure);
        }
        return !items.isEmpty();
    }

    @Override
    protected Object takeInput() {
        outstandingCount--;
        return items.remove();
    }

    @Override
    protected boolean hasEnded() {
        return completed && items.isEmpty();
    }

    @Override
    public void close(Map<Long, @Nullable Object> cutOff, Consumer<@Nullable Throwable> onClosed) {
        closed = true;
        if (subscription != null && error == null && !completed) {
            subscription.cancel();
        }
        onClosed.accept(null);
    }

    @Override
    public void onSubscribe(Flow.Subscription upstream) {
        Objects.requireNonNull(upstream);
        job.post(() -> {
            if (subscription == null && !closed) {
                subscription = upstream;
            } else {
                upstream.cancel();
            }
        });
    }

    @Override
    public void onNext(Object item) {
        items.add(item);
        job.wake();
    }

    @Override
    public void onError(Throwable failure) {
        error = Objects.requireNonNull(failure);
        job.wake();
    }

    @Override
    public void onComplete() {
        completed = true;
        job.wake();
    }
}
