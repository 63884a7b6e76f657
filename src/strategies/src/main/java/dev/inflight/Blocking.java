package dev.inflight;

import dev.inflight.internal.operation.BlockingCall;
import dev.inflight.internal.operation.BlockingOperation;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Makes an operation of a function that blocks:
 *
 * <pre>{@code
 * Strategy.pool(20).map(keys, Blocking.of(key -> sdk.get(key)));
 * }</pre>
 *
 * <p>Cancelling a call, or a stage derived from it, interrupts the function. The call keeps its slot in the limit until
 * the function returns, so the limit also holds for a function that ignores interrupts.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Blocking {
    /**
     * A function that may block and may throw.
     *
     * @param <T> the type of the input
     * @param <R> the type of the result
     */
    @FunctionalInterface
    public interface Function<T extends @Nullable Object, R extends @Nullable Object> {
        /** Gives the result for one input. */
        R apply(T input) throws Exception;
    }

    /**
     * A function without a result that may block and may throw.
     *
     * @param <T> the type of the input
     */
    @FunctionalInterface
    public interface Consumer<T extends @Nullable Object> {
        /** Handles one input. */
        void accept(T input) throws Exception;
    }

    private Blocking() {}

    /**
     * Runs each call on a virtual thread, and never queues it behind another. A job that gets the result as its operation
     * reuses a thread whose call has returned, so a thread-local can pass to a later call of that job, but not of another.
     * Interrupting a virtual thread closes the socket on which it is blocked.
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            java.util.function.Function<T, CompletableFuture<R>> of(Function<? super T, ? extends R> function) {
        return new BlockingOperation<>(Objects.requireNonNull(function, "function"));
    }

    /** Runs each call on {@code executor}. Time in its queue does not count toward the job's timeout. */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            java.util.function.Function<T, CompletableFuture<R>> of(
                    Function<? super T, ? extends R> function, Executor executor) {
        Objects.requireNonNull(function, "function");
        Objects.requireNonNull(executor, "executor");
        return input -> BlockingCall.submit(() -> function.apply(input), executor);
    }

    /**
     * Like {@link #of(Function)}, for a function without a result.
     *
     * @throws NullPointerException if {@code consumer} is null
     */
    public static <T extends @Nullable Object> java.util.function.Function<T, CompletableFuture<@Nullable Void>> ofVoid(
            Consumer<? super T> consumer) {
        Objects.requireNonNull(consumer, "consumer");
        return of(input -> {
            consumer.accept(input);
            return null;
        });
    }
}
