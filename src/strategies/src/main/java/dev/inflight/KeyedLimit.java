package dev.inflight;

import dev.inflight.internal.limit.KeyedLimiter;
import dev.inflight.internal.limit.SingleCall;
import dev.inflight.internal.operation.BlockingCall;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One {@link SharedLimit} configuration for each key, such as a host or a customer, shared between jobs; see {@link
 * SharedLimit.Builder#buildPerKey} and {@link StrategyFor#perKey(Function, KeyedLimit)}. It is thread-safe.
 *
 * <p>Keys are compared with {@code equals}, and in a store by {@code toString()}. Throttling, timeouts and quota headers
 * affect their key alone. Beyond 10,000 keys, an idle one is evicted once its quota has recovered and its pause has ended.
 *
 * @param <K> the type of the keys
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class KeyedLimit<K extends @Nullable Object> {
    final KeyedLimiter limiter;

    KeyedLimit(KeyedLimiter limiter) {
        this.limiter = limiter;
    }

    /** Like {@link SharedLimit#call(Supplier)}, on the limit of {@code key}. */
    public <R extends @Nullable Object> CompletableFuture<R> call(
            K key, Supplier<? extends CompletionStage<? extends R>> operation) {
        return call(key, 1, operation);
    }

    /** Like {@link SharedLimit#call(long, Supplier)}, on the limit of {@code key}. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public <R extends @Nullable Object> CompletableFuture<R> call(
            K key, long weight, Supplier<? extends CompletionStage<? extends R>> operation) {
        Objects.requireNonNull(operation, "operation");
        KeyedLimiter.Entry entry = limiter.retain(key, 0);
        CompletableFuture<R> future = SingleCall.submit(entry.limiter(), SingleCall.Options.DEFAULT, weight, operation);
        future.whenComplete((_, _) -> entry.release());
        return future;
    }

    /**
     * Like {@link SharedLimit#callBlocking(Callable)}, on the limit of {@code key}.
     *
     * @throws Exception what {@link SharedLimit#callBlocking(Callable)} throws
     */
    public <R extends @Nullable Object> R callBlocking(K key, Callable<? extends R> function) throws Exception {
        return callBlocking(key, 1, function);
    }

    /**
     * Like {@link SharedLimit#callBlocking(long, Callable)}, on the limit of {@code key}.
     *
     * @throws Exception what {@link SharedLimit#callBlocking(Callable)} throws
     */
    public <R extends @Nullable Object> R callBlocking(K key, long weight, Callable<? extends R> function)
            throws Exception {
        return BlockingCall.runOnCaller(function, operation -> call(key, weight, operation));
    }

    @Override
    public String toString() {
        return "KeyedLimit[keys=" + limiter.getKeyCount() + "]";
    }
}
