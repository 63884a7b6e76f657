package dev.inflight.internal.operation;

import dev.inflight.Blocking;
import dev.inflight.internal.concurrent.ThreadReusingExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An operation that runs a blocking function on virtual threads. Applied directly, it starts a thread for each call. A job
 * that has it as its operation reuses threads of its own, so no thread's state reaches another job.
 */
public record BlockingOperation<T extends @Nullable Object, R extends @Nullable Object>(
        Blocking.Function<? super T, ? extends R> function) implements Function<T, CompletableFuture<R>> {
    /** Returns the form of this operation that one job calls. */
    public Function<T, CompletableFuture<R>> bindToJob() {
        return Blocking.of(
                function, new ThreadReusingExecutor(Thread::startVirtualThread, TimeUnit.MICROSECONDS.toNanos(2)));
    }

    @Override
    public CompletableFuture<R> apply(T input) {
        return BlockingCall.submit(() -> function.apply(input), Thread::startVirtualThread);
    }
}
