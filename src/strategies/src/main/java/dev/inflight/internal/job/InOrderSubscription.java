package dev.inflight.internal.job;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.sink.InOrderSink;
import dev.inflight.internal.source.InputSource;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One subscriber's job. Its owner makes every signal, so they are serial. */
public final class InOrderSubscription<R> implements Flow.Subscription {
    private final InOrderSink<R> sink;
    private final JobExecution<R, @Nullable Void> execution;
    /** Null once it is to get no more signals. */
    private volatile Flow.@Nullable Subscriber<? super R> subscriber;

    public InOrderSubscription(
            JobOptions options,
            InputSource source,
            Function<?, ? extends CompletionStage<?>> operation,
            int bufferSize,
            Flow.Subscriber<? super R> subscriber) {
        this.subscriber = Objects.requireNonNull(subscriber, "subscriber");
        sink = new InOrderSink<>(bufferSize, this::signalNext, 0);
        execution = new JobExecution<>(options, source, operation, sink);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public void start() {
        CancellableTaskFuture<@Nullable Void> future = new CancellableTaskFuture<>();
        future.whenComplete((_, error) -> signalEnd(error));
        Objects.requireNonNull(subscriber).onSubscribe(this);
        execution.start(future, _ -> null);
    }

    @Override
    public void request(long count) {
        if (count > 0) {
            sink.request(count);
            execution.wake();
        } else {
            execution.fail(new IllegalArgumentException("a non-positive request breaks rule 3.9: " + count));
        }
    }

    @Override
    public void cancel() {
        subscriber = null;
        execution.fail(new CancellationException());
    }

    private void signalNext(R value) {
        Objects.requireNonNull(value, "an operation gave null, which a publisher cannot carry");
        Flow.Subscriber<? super R> current = subscriber;
        if (current != null) {
            current.onNext(value);
        }
    }

    private void signalEnd(@Nullable Throwable error) {
        Flow.Subscriber<? super R> current = subscriber;
        subscriber = null;
        if (current != null && error == null) {
            current.onComplete();
        } else if (current != null) {
            current.onError(error);
        }
    }
}
