package dev.inflight.correctness;

import static java.net.http.HttpResponse.BodyHandlers.ofString;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.inflight.correctness.ScriptedServer.HttpError;
import dev.inflight.http.HttpOperation;
import java.net.Authenticator;
import java.net.CookieHandler;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodySubscriber;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;

/** Answers requests from a {@link ScriptedServer}, so that {@code HttpOperation} runs in simulated time. It opens no socket. */
final class SimulatedHttpClient extends HttpClient {
    private final ScriptedServer server;

    SimulatedHttpClient(ScriptedServer server) {
        this.server = server;
    }

    static Function<Integer, CompletableFuture<HttpResponse<String>>> createGetOperation(ScriptedServer server) {
        return HttpOperation.create(
                new SimulatedHttpClient(server),
                (Integer input) -> newRequest(input).build(),
                ofString());
    }

    /** The word "secret" is in each part of the URI that can hold a credential. */
    static HttpRequest.Builder newRequest(int input) {
        return HttpRequest.newBuilder(URI.create("http://user:secret@api.invalid/secret?secret=" + input));
    }

    @Override
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, BodyHandler<T> handler) {
        int input = Integer.parseInt(request.uri().getQuery().substring("secret=".length()));
        return server.apply(input)
                .handle((_, error) -> switch (error) {
                    case null -> respond(request, handler, 200, Map.of(), String.valueOf(input));
                    case HttpError http -> respond(request, handler, http.status, http.headers, http.body);
                    default -> CompletableFuture.<HttpResponse<T>>failedFuture(error);
                })
                .thenCompose(Function.identity());
    }

    private static <T> CompletionStage<HttpResponse<T>> respond(
            HttpRequest request, BodyHandler<T> handler, int status, Map<String, List<String>> headerMap, String body) {
        HttpHeaders headers = HttpHeaders.of(headerMap, (_, _) -> true);
        BodySubscriber<T> subscriber = handler.apply(new Response<>(request, status, headers, null));
        try (var publisher = new SubmissionPublisher<List<ByteBuffer>>(Runnable::run, 1)) {
            publisher.subscribe(subscriber);
            if (!body.isEmpty()) {
                publisher.submit(List.of(UTF_8.encode(body)));
            }
        }
        return subscriber.getBody().thenApply(value -> new Response<>(request, status, headers, value));
    }

    private record Response<T>(HttpRequest request, int statusCode, HttpHeaders headers, T body)
            implements HttpResponse<T>, HttpResponse.ResponseInfo {
        @Override
        public Optional<HttpResponse<T>> previousResponse() {
            return Optional.empty();
        }

        @Override
        public Optional<SSLSession> sslSession() {
            return Optional.empty();
        }

        @Override
        public URI uri() {
            return request.uri();
        }

        @Override
        public Version version() {
            return Version.HTTP_1_1;
        }
    }

    @Override
    public <T> CompletableFuture<HttpResponse<T>> sendAsync(
            HttpRequest request, BodyHandler<T> handler, HttpResponse.PushPromiseHandler<T> pushHandler) {
        return sendAsync(request, handler);
    }

    @Override
    public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler) {
        return server.awaitResult(sendAsync(request, handler));
    }

    @Override
    public Optional<CookieHandler> cookieHandler() {
        return Optional.empty();
    }

    @Override
    public Optional<Duration> connectTimeout() {
        return Optional.empty();
    }

    @Override
    public Redirect followRedirects() {
        return Redirect.NEVER;
    }

    @Override
    public Optional<ProxySelector> proxy() {
        return Optional.empty();
    }

    @Override
    public SSLContext sslContext() {
        throw new UnsupportedOperationException("the simulated client has no TLS");
    }

    @Override
    public SSLParameters sslParameters() {
        return new SSLParameters();
    }

    @Override
    public Optional<Authenticator> authenticator() {
        return Optional.empty();
    }

    @Override
    public Version version() {
        return Version.HTTP_1_1;
    }

    @Override
    public Optional<Executor> executor() {
        return Optional.empty();
    }
}
