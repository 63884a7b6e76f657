package dev.inflight.http;

import dev.inflight.Classification;
import dev.inflight.ThrottledException;
import dev.inflight.internal.operation.AttemptClass;
import dev.inflight.internal.operation.AttemptScope;
import dev.inflight.internal.operation.ClassifiedException;
import dev.inflight.internal.operation.ObservedFuture;
import dev.inflight.internal.quota.RateLimitHeaders;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes an operation of an HTTP request:
 *
 * <pre>{@code
 * Strategy.pool(api).retrying(3).map(uris,
 *         HttpOperation.create(client, uri -> HttpRequest.newBuilder(uri).build(), BodyHandlers.ofString()));
 * }</pre>
 *
 * <p>Each response is classified by {@link Classification#ofHttp}, or by a function of the user's. A throttled request that is
 * safe to repeat fails with a {@link ThrottledException}: any after a 429, and after a 503 or 529 one whose method is idempotent
 * or that has an {@code Idempotency-Key}. Any other failure is an {@link HttpStatusException}. Every response's quota headers
 * are reported to the attempt's limit.
 *
 * <p>A request beyond an HTTP/2 server's stream limit waits for a stream, and an idempotent one whose connection closes before
 * any response is sent once more. Cancelling the stage, or one derived from it, aborts the request.
 *
 * <p>A streaming body keeps the attempt's slot, and is subject to its timeout, until it has ended or been closed. It is closed
 * if its response fails or is discarded.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class HttpOperation {
    private HttpOperation() {}

    /**
     * Returns an operation that calls {@code createRequest} for each attempt and sends the request with {@code client}.
     *
     * @throws NullPointerException if an argument is null
     */
    public static <T extends @Nullable Object, B extends @Nullable Object>
            Function<T, CompletableFuture<HttpResponse<B>>> create(
                    HttpClient client,
                    Function<? super T, HttpRequest> createRequest,
                    HttpResponse.BodyHandler<B> bodyHandler) {
        return create(
                client,
                createRequest,
                bodyHandler,
                response -> Classification.ofHttp(
                        response.statusCode(), response.headers().map()));
    }

    /**
     * Like {@link #create(HttpClient, Function, HttpResponse.BodyHandler)}, but {@code classifyResponse} says what each response
     * means. So its body can decide, and a 304 or a 404 can be a result. If either function throws, the input fails permanently.
     *
     * @throws NullPointerException if an argument is null
     */
    public static <T extends @Nullable Object, B extends @Nullable Object>
            Function<T, CompletableFuture<HttpResponse<B>>> create(
                    HttpClient client,
                    Function<? super T, HttpRequest> createRequest,
                    HttpResponse.BodyHandler<B> bodyHandler,
                    Function<? super HttpResponse<B>, Classification> classifyResponse) {
        Objects.requireNonNull(createRequest, "createRequest");
        Objects.requireNonNull(classifyResponse, "classifyResponse");
        RequestSender<B> sender = new RequestSender<>(
                Objects.requireNonNull(client, "client"), Objects.requireNonNull(bodyHandler, "bodyHandler"));
        return input -> {
            HttpRequest request;
            try {
                request = Objects.requireNonNull(createRequest.apply(input), "createRequest returned null");
            } catch (RuntimeException e) {
                return CompletableFuture.failedFuture(ClassifiedException.wrapFunctionError(e));
            }
            RequestSender<B>.Exchange exchange = sender.send(request);
            return ObservedFuture.observe(
                    exchange,
                    (response, scope) -> findFailure(request, response, classifyResponse.apply(response), scope),
                    (error, _) -> error,
                    exchange::discardResponse);
        };
    }

    private static @Nullable Throwable findFailure(
            HttpRequest request, HttpResponse<?> response, Classification classification, AttemptScope scope) {
        AttemptClass result = (AttemptClass) Objects.requireNonNull(classification, "classifyResponse returned null");
        scope.reportHeaders(
                result.headers() == null
                        ? new RateLimitHeaders(response.headers().map())
                        : result.headers());
        if (result.kind() == AttemptClass.Kind.SUCCESS) {
            return null;
        }
        HttpStatusException failure = new HttpStatusException(response, result);
        boolean repeatable = result.kind() == AttemptClass.Kind.THROTTLED
                || (result.isThrottled() && RequestSender.isIdempotent(request));
        Duration delay = result.delayNanos() == 0 ? null : Duration.ofNanos(result.delayNanos());
        return repeatable
                ? new ThrottledException(Objects.requireNonNull(failure.getMessage()), delay, failure)
                : failure;
    }
}
