package dev.inflight;

import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.ClassifiedException;
import dev.inflight.internal.operation.ObservedFuture;
import dev.inflight.internal.quota.RateLimitHeaders;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Wrappers that make an operation report to its job and its limit. They compose in any order with each other and with {@link
 * Blocking}, in a job or under {@link SharedLimit#call}, and pass on cancellation. If a wrapper's function throws, the attempt
 * fails permanently. Weights and quotas reach the limit only from a wrapper that the attempt's operation or blocking function
 * applies itself, not from one in a callback of an earlier stage.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Operations {
    private Operations() {}

    /**
     * Lets {@code classifyError} say what each failure means. It gets the exception unwrapped, unless an inner wrapper has
     * classified it, and an input that fails in the end keeps that exception.
     *
     * @throws NullPointerException if an argument is null
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            Function<T, CompletableFuture<R>> withClassifier(
                    Function<? super T, ? extends CompletionStage<? extends R>> operation,
                    Function<? super Throwable, Classification> classifyError) {
        Objects.requireNonNull(classifyError, "classifyError");
        return observe(operation, (_, _) -> null, (error, scope) -> {
            AttemptClass result =
                    (AttemptClass) Objects.requireNonNull(classifyError.apply(error), "classifyError returned null");
            scope.reportHeaders(result.headers());
            return new ClassifiedException(
                    result.kind() == AttemptClass.Kind.SUCCESS ? AttemptClass.RETRYABLE : result, error);
        });
    }

    /**
     * Charges each successful call the weight that {@code getWeight} reads from its result, instead of the {@linkplain
     * StrategyFor#weighing estimate}. The difference is refunded or charged when the result arrives. A call that fails
     * keeps its estimate, and a negative weight fails the attempt.
     *
     * @throws NullPointerException if an argument is null
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            Function<T, CompletableFuture<R>> withActualWeight(
                    Function<? super T, ? extends CompletionStage<? extends R>> operation,
                    ToLongFunction<? super R> getWeight) {
        Objects.requireNonNull(getWeight, "getWeight");
        return observe(
                operation,
                (result, scope) -> {
                    scope.reportActualWeight(
                            Preconditions.requireAtLeast(0, "the actual weight", getWeight.applyAsLong(result)));
                    return null;
                },
                (error, _) -> error);
    }

    /**
     * Reports each result's quota headers to the attempt's limit, as {@link dev.inflight.http.HttpOperation} does. For those
     * of a failure, use {@link #withClassifier} with {@link Classification#ofHttp}.
     *
     * @throws NullPointerException if an argument is null
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            Function<T, CompletableFuture<R>> withRateLimitHeaders(
                    Function<? super T, ? extends CompletionStage<? extends R>> operation,
                    Function<? super R, ? extends Map<String, ? extends List<String>>> getHeaders) {
        Objects.requireNonNull(getHeaders, "getHeaders");
        return observe(
                operation,
                (result, scope) -> {
                    scope.reportHeaders(new RateLimitHeaders(
                            Objects.requireNonNull(getHeaders.apply(result), "getHeaders returned null")));
                    return null;
                },
                (error, _) -> error);
    }

    @SuppressWarnings("unchecked") // The stage is the operation's, or a failed one.
    private static <T extends @Nullable Object, R extends @Nullable Object> Function<T, CompletableFuture<R>> observe(
            Function<? super T, ? extends CompletionStage<? extends R>> operation,
            ObservedFuture.Observer<R> onSuccess,
            ObservedFuture.Observer<Throwable> onError) {
        Objects.requireNonNull(operation, "operation");
        return input ->
                ObservedFuture.observe((CompletionStage<R>) Stages.call(operation, input), onSuccess, onError, _ -> {});
    }
}
