package dev.inflight.internal.operation;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An operation that runs a blocking function on virtual threads. Applied directly, it starts a thread for each call. A job
 * that has it as its operation reuses threads of its own, so no thread's state reaches another job.
 */
public final class BlockingOperation<T extends @Nullable Object, R extends @Nullable Object>
        implements Function<T, CompletableFuture<R>> {
    private static final Executor THREAD_PER_CALL = Thread::startVirtualThread;

    private final Function<Executor, Function<T, CompletableFuture<R>>> createOperation;
    private final Function<T, CompletableFuture<R>> threadPerCallOperation;

    public BlockingOperation(Function<Executor, Function<T, CompletableFuture<R>>> createOperation) {
        this.createOperation = createOperation;
        threadPerCallOperation = createOperation.apply(THREAD_PER_CALL);
    }

    /** Returns the form of {@code operation} that one job calls. */
    public static Function<?, ? extends CompletionStage<?>> bindToJob(
            Function<?, ? extends CompletionStage<?>> operation) {
        return operation instanceof BlockingOperation<?, ?> blocking
                ? blocking.createOperation.apply(new VirtualThreadWorkers())
                : operation;
    }

    @Override
    public CompletableFuture<R> apply(T input) {
        return threadPerCallOperation.apply(input);
    }
}
