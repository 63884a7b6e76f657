package dev.inflight.http;

import dev.inflight.internal.concurrent.CancellableTaskFuture;
import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import dev.inflight.internal.concurrent.TaskFutures;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests, and queues those that the JDK fails unsent because an HTTP/2 connection has no free stream. A queued
 * request is sent again when an exchange with its server ends. It also has a timer, since streams may be held by unread
 * bodies or by other users of the client. An idempotent request whose connection closed before any response is sent once
 * more, since servers close connections routinely. The monitor of {@code queuesByAuthority} guards the queues, of which none is empty.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class RequestSender<B extends @Nullable Object> {
    private static final Set<String> IDEMPOTENT_METHODS =
            Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE", "QUERY");
    private static final long INITIAL_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MAX_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final HttpClient client;
    private final HttpResponse.BodyHandler<B> bodyHandler;
    private final Map<String, SequencedSet<Exchange>> queuesByAuthority = new HashMap<>();

    RequestSender(HttpClient client, HttpResponse.BodyHandler<B> bodyHandler) {
        this.client = client;
        this.bodyHandler = bodyHandler;
    }

    /** Returns whether sending the request twice has the effect of sending it once. */
    static boolean isIdempotent(HttpRequest request) {
        return IDEMPOTENT_METHODS.contains(request.method())
                || request.headers().firstValue("Idempotency-Key").isPresent();
    }

    Exchange send(HttpRequest request) {
        Exchange exchange = new Exchange(request);
        synchronized (queuesByAuthority) {
            if (queuesByAuthority.containsKey(exchange.authority)) {
                exchange.enqueue(false);
                return exchange;
            }
        }
        exchange.start();
        return exchange;
    }

    private void resumeFirstExchange(String authority) {
        Exchange first;
        synchronized (queuesByAuthority) {
            SequencedSet<Exchange> queue = queuesByAuthority.get(authority);
            if (queue == null) {
                return;
            }
            first = queue.getFirst();
            first.dequeue();
        }
        Clock.SYSTEM.execute(first::start);
    }

    private static boolean isClosedConnection(@Nullable Throwable error) {
        return error instanceof IOException
                && !(error instanceof HttpTimeoutException
                        || error instanceof ConnectException
                        || error instanceof SSLHandshakeException);
    }

    /** One request. Its work terminates when the response's body ends or is closed. */
    final class Exchange extends CancellableTaskFuture<HttpResponse<B>> {
        private final HttpRequest request;
        private final String authority;
        private volatile @Nullable CompletableFuture<?> pendingResponse;
        private int enqueueCount;
        private boolean resent;
        /** Null until the response's headers have arrived. */
        private volatile @Nullable ResponseBody<B> body;

        Exchange(HttpRequest request) {
            this.request = request;
            authority = String.valueOf(request.uri().getRawAuthority());
        }

        /** Frees the connection or stream that the body of a response holds, which no caller will read. */
        void discardResponse(HttpResponse<B> response) {
            try {
                if (response.body() instanceof AutoCloseable closeable) {
                    closeable.close();
                }
            } catch (Exception _) {
                // No caller can act on this failure.
            }
            abortBody();
        }

        @Override
        protected @Nullable CompletableFuture<?> getPendingTermination() {
            ResponseBody<B> received = body;
            return received == null || received.isDone() || isCompletedExceptionally() ? null : received;
        }

        @Override
        protected void onAbandoned(@Nullable Throwable cause) {
            dequeue();
            abortRequest();
        }

        void start() {
            if (isAbandoned()) {
                resumeFirstExchange(authority);
                return;
            }
            try {
                CompletableFuture<HttpResponse<B>> response = client.sendAsync(request, info -> {
                    ResponseBody<B> received = new ResponseBody<>(bodyHandler.apply(info));
                    body = received;
                    return received;
                });
                pendingResponse = response;
                response.whenComplete(this::onCompleted);
            } catch (RuntimeException e) {
                onCompleted(null, e);
            }
            if (isAbandoned()) {
                abortRequest();
            }
        }

        void enqueue(boolean atFront) {
            synchronized (queuesByAuthority) {
                SequencedSet<Exchange> queue = queuesByAuthority.computeIfAbsent(authority, _ -> new LinkedHashSet<>());
                if (atFront) {
                    queue.addFirst(this);
                } else {
                    queue.addLast(this);
                }
                long delayNanos = Clock.getExponentialNanos(INITIAL_DELAY_NANOS, enqueueCount++, MAX_DELAY_NANOS);
                Clock.SYSTEM.scheduleUserTask(delayNanos, () -> {
                    if (dequeue()) {
                        start();
                    }
                });
            }
        }

        /** Returns whether the exchange was queued. */
        boolean dequeue() {
            synchronized (queuesByAuthority) {
                Set<Exchange> queue = queuesByAuthority.get(authority);
                boolean wasQueued = queue != null && queue.remove(this);
                queuesByAuthority.remove(authority, Set.of());
                return wasQueued;
            }
        }

        private void abortRequest() {
            CompletableFuture<?> response = pendingResponse;
            if (response != null) {
                response.cancel(true);
            }
            abortBody();
        }

        private void abortBody() {
            ResponseBody<B> received = body;
            if (received != null) {
                received.abort();
            }
        }

        private void onCompleted(@Nullable HttpResponse<B> response, @Nullable Throwable error) {
            Throwable cause = error == null ? null : Stages.unwrap(error);
            // The JDK has no exception type for it.
            if (cause instanceof IOException && "too many concurrent streams".equals(cause.getMessage())) {
                enqueue(true);
                return;
            }
            if (!resent && body == null && isClosedConnection(cause) && isIdempotent(request)) {
                resent = true;
                start();
                return;
            }
            resumeFirstExchange(authority);
            TaskFutures.complete(this, response, cause, false);
            if (isAbandoned() && response != null) {
                discardResponse(response);
            }
        }
    }
}
