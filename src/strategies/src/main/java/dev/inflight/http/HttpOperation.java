package dev.inflight.http;

import dev.inflight.ThrottledException;
import dev.inflight.internal.concurrent.ObservedFuture;
import dev.inflight.internal.limit.AttemptScope;
import dev.inflight.internal.quota.RateLimitHeaders;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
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
 * <p>Statuses 429, 503 and 529, and 403 with {@code Retry-After} or an exhausted quota, fail with a {@link
 * ThrottledException}, unless the response has {@code x-should-retry: false}. Any other status of 300 or more fails with
 * an {@link HttpStatusException}. Every response's quota headers are reported to the attempt's limit.
 *
 * <p>A request beyond an HTTP/2 server's stream limit waits for a stream. Cancelling the stage, or one derived from it,
 * aborts the request. A streaming body is closed if its response fails or is discarded.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class HttpOperation {
    private HttpOperation() {}

    /** Returns an operation that calls {@code createRequest} for each attempt and sends the request with {@code client}. */
    public static <T extends @Nullable Object, B extends @Nullable Object>
            Function<T, CompletableFuture<HttpResponse<B>>> create(
                    HttpClient client,
                    Function<? super T, HttpRequest> createRequest,
                    HttpResponse.BodyHandler<B> bodyHandler) {
        Objects.requireNonNull(createRequest, "createRequest");
        RequestSender<B> sender = new RequestSender<B>(
                Objects.requireNonNull(client, "client"), Objects.requireNonNull(bodyHandler, "bodyHandler"));
        return input -> {
            AttemptScope scope = AttemptScope.getCurrent();
            HttpRequest request = Objects.requireNonNull(createRequest.apply(input), "createRequest returned null");
            return ObservedFuture.<HttpResponse<B>>observe(
                    sender.send(request), response -> checkResponse(response, scope), ResponseBodies::closeBody);
        };
    }

    private static void checkResponse(HttpResponse<?> response, @Nullable AttemptScope scope) {
        RateLimitHeaders headers = new RateLimitHeaders(response.headers().map());
        if (scope != null) {
            scope.reportQuotas(headers.getQuotas(), headers.getMalformedCount());
        }
        if (response.statusCode() < 300) {
            return;
        }
        HttpStatusException failure = new HttpStatusException(response);
        boolean throttled = switch (response.statusCode()) {
            case 429, 503, 529 -> failure.isRetryable();
            case 403 -> headers.findRetryDelay().isPresent() || headers.isQuotaExhausted();
            default -> false;
        };
        throw throttled
                ? new ThrottledException(
                        Objects.requireNonNull(failure.getMessage()),
                        headers.findRetryDelay().orElse(null),
                        failure)
                : failure;
    }
}
