package dev.inflight;

import dev.inflight.internal.concurrent.ObservedFuture;
import dev.inflight.internal.concurrent.Preconditions;
import dev.inflight.internal.limit.AttemptScope;
import dev.inflight.internal.quota.RateLimitHeaders;
import java.net.http.HttpHeaders;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Wrappers that make an operation report to its limit. They compose in any order with each other and with {@link
 * Blocking}, in a job or under {@link SharedLimit#call}, and pass on cancellation. A wrapped operation must be applied by
 * the attempt's operation or blocking function itself, not in a callback of an earlier stage.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class Operations {
    private Operations() {}

    /**
     * Charges each successful call the weight that {@code getWeight} reads from its result, instead of the {@linkplain
     * StrategyFor#weighing estimate}. The difference is refunded or charged when the result arrives. A call that fails
     * keeps its estimate. If {@code getWeight} throws or gives a negative weight, the attempt fails.
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            Function<T, CompletableFuture<R>> withActualWeight(
                    Function<? super T, ? extends CompletionStage<? extends R>> operation,
                    ToLongFunction<? super R> getWeight) {
        Objects.requireNonNull(operation, "operation");
        Objects.requireNonNull(getWeight, "getWeight");
        return input -> {
            AttemptScope scope = AttemptScope.getCurrent();
            return ObservedFuture.<R>observe(operation.apply(input), result -> {
                long weight = Preconditions.requireAtLeast(0, "the actual weight", getWeight.applyAsLong(result));
                if (scope != null) {
                    scope.reportActualWeight(weight);
                }
            });
        };
    }

    /**
     * Reports each result's quota headers to the attempt's limit, as {@link dev.inflight.http.HttpOperation} does. It does
     * not read the status: the operation fails with a {@link ThrottledException} when it is throttled.
     *
     * @param getHeaders returns {@link HttpHeaders}, or a {@link Map} from each header's name to its value or to a
     *     collection of its values. If it throws or returns anything else, the attempt fails.
     */
    public static <T extends @Nullable Object, R extends @Nullable Object>
            Function<T, CompletableFuture<R>> withRateLimitHeaders(
                    Function<? super T, ? extends CompletionStage<? extends R>> operation,
                    Function<? super R, ?> getHeaders) {
        Objects.requireNonNull(operation, "operation");
        Objects.requireNonNull(getHeaders, "getHeaders");
        return input -> {
            AttemptScope scope = AttemptScope.getCurrent();
            return ObservedFuture.<R>observe(operation.apply(input), result -> {
                RateLimitHeaders headers = new RateLimitHeaders(toHeaderMap(getHeaders.apply(result)));
                if (scope != null) {
                    scope.reportQuotas(headers.getQuotas(), headers.getMalformedCount());
                }
            });
        };
    }

    private static Map<?, ?> toHeaderMap(@Nullable Object headers) {
        return switch (headers) {
            case HttpHeaders httpHeaders -> httpHeaders.map();
            case Map<?, ?> map -> map;
            case null, default ->
                throw new IllegalArgumentException("getHeaders must return HttpHeaders or a Map, but returned "
                        + (headers == null ? null : headers.getClass().getName()));
        };
    }
}
