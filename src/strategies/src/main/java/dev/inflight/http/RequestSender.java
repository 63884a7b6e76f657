package dev.inflight.http;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.concurrent.Stages;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests, and queues those that the JDK fails unsent because an HTTP/2 connection has no free stream. A queued
 * request is sent again when an exchange with its server ends. It also has a timer, since streams may be held by unread
 * bodies or by other users of the client. The monitor of {@code queuesByAuthority} guards the queues and the timers.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class RequestSender<B extends @Nullable Object> {
    private static final long INITIAL_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MAX_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final HttpClient client;
    private final HttpResponse.BodyHandler<B> bodyHandler;
    private final Map<String, SequencedSet<Exchange>> queuesByAuthority = new HashMap<>();

    RequestSender(HttpClient client, HttpResponse.BodyHandler<B> bodyHandler) {
        this.client = client;
        this.bodyHandler = bodyHandler;
    }

    CompletableFuture<HttpResponse<B>> send(HttpRequest request) {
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
        Clock.SYSTEM.handOff(first::start);
    }

    /** The JDK has no exception type for it. */
    private static boolean isStreamLimitError(Throwable error) {
        return error instanceof IOException && "too many concurrent streams".equals(error.getMessage());
    }

    private final class Exchange extends CompletableFuture<HttpResponse<B>> {
        private final HttpRequest request;
        private final String authority;
        private volatile @Nullable CompletableFuture<?> pendingResponse;
        /** Non-null while the exchange is queued. */
        private @Nullable Future<?> timerTask;

        private int enqueueCount;

        Exchange(HttpRequest request) {
            this.request = request;
            authority = String.valueOf(request.uri().getRawAuthority());
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            boolean cancelled = super.cancel(mayInterruptIfRunning);
            if (isCancelled()) {
                dequeue();
                abortRequest();
            }
            return cancelled;
        }

        void start() {
            if (isDone()) {
                resumeFirstExchange(authority);
                return;
            }
            try {
                CompletableFuture<HttpResponse<B>> response = client.sendAsync(request, bodyHandler);
                pendingResponse = response;
                response.whenComplete(this::onCompleted);
            } catch (RuntimeException e) {
                onCompleted(null, e);
            }
            if (isCancelled()) {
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
                timerTask = Clock.SYSTEM.scheduleUserTaskAt(Clock.SYSTEM.getNanos() + delayNanos, () -> {
                    if (dequeue()) {
                        start();
                    }
                });
            }
        }

        /** Returns whether the exchange was queued. */
        boolean dequeue() {
            synchronized (queuesByAuthority) {
                if (timerTask == null) {
                    return false;
                }
                timerTask.cancel(false);
                timerTask = null;
                queuesByAuthority.computeIfPresent(
                        authority, (_, queue) -> queue.remove(this) && queue.isEmpty() ? null : queue);
                return true;
            }
        }

        private void abortRequest() {
            CompletableFuture<?> response = pendingResponse;
            if (response != null) {
                response.cancel(true);
            }
        }

        private void onCompleted(@Nullable HttpResponse<B> response, @Nullable Throwable error) {
            if (error != null && isStreamLimitError(Stages.unwrap(error))) {
                enqueue(true);
                return;
            }
            resumeFirstExchange(authority);
            if (error != null) {
                completeExceptionally(Stages.unwrap(error));
            } else if (response != null && !complete(response)) {
                ResponseBodies.closeBody(response);
            }
        }
    }
}
