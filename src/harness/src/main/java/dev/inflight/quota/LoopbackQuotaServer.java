package dev.inflight.quota;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.inflight.quota.QuotaServer.Call;
import dev.inflight.quota.ServerQuota.Resource;
import dev.inflight.workload.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** An HTTP server on loopback with token buckets for requests and for tokens, announced in OpenAI's format. */
public final class LoopbackQuotaServer implements AutoCloseable {
    public static final Duration PERIOD = Duration.ofMillis(250);
    public static final long REQUESTS_PER_PERIOD = 100;
    public static final long TOKENS_PER_PERIOD = 50_000;

    private static final long LATENCY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final String TOKENS_HEADER = "x-used-tokens";

    private final ScheduledExecutorService timer = Threads.createTimer();
    private final HttpServer server;
    private QuotaServer quotas = createQuotas();
    private long originNanos = System.nanoTime();
    private int servedCount;
    private int throttledCount;

    public LoopbackQuotaServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 512);
        server.createContext("/", this::handleRequest);
        server.start();
    }

    /** Returns the tokens that a successful call has been charged. */
    public static long getUsedTokens(HttpResponse<?> response) {
        return response.headers().firstValueAsLong(TOKENS_HEADER).orElseThrow();
    }

    /** Refills the quotas and clears the counters. */
    public synchronized void resetQuotas() {
        quotas = createQuotas();
        originNanos = System.nanoTime();
        servedCount = 0;
        throttledCount = 0;
    }

    public HttpRequest createRequest(Call call) {
        return HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/" + call.inputTokens()))
                .build();
    }

    public synchronized double getMinJobNanos(List<Call> calls) {
        return quotas.getMinLastStartNanos(calls, 0) + LATENCY_NANOS;
    }

    public synchronized int getServedCount() {
        return servedCount;
    }

    public synchronized int getThrottledCount() {
        return throttledCount;
    }

    @Override
    public void close() {
        server.stop(0);
        timer.shutdownNow();
    }

    private static QuotaServer createQuotas() {
        return new QuotaServer(
                (quota, _, headers) -> addOpenAiHeaders(quota, headers),
                List.of(
                        new ServerQuota(Resource.REQUESTS, REQUESTS_PER_PERIOD, PERIOD.toNanos(), true),
                        new ServerQuota(Resource.INPUT_TOKENS, TOKENS_PER_PERIOD, PERIOD.toNanos(), true)),
                Instant.now());
    }

    static void addOpenAiHeaders(ServerQuota quota, Map<String, String> headers) {
        String name = quota.resource == Resource.REQUESTS ? "requests" : "tokens";
        long resetMillis = Math.ceilDiv(quota.getDelayNanos(quota.limit), 1_000_000);
        headers.put("x-ratelimit-limit-" + name, Long.toString(quota.limit));
        headers.put("x-ratelimit-remaining-" + name, Long.toString(quota.getRemaining()));
        headers.put("x-ratelimit-reset-" + name, resetMillis / 60_000 + "m" + resetMillis % 60_000 / 1e3 + "s");
    }

    private synchronized void handleRequest(HttpExchange exchange) {
        long tokenCount = Long.parseLong(exchange.getRequestURI().getPath().substring(1));
        long nowNanos = System.nanoTime() - originNanos;
        long delayNanos = quotas.admitCall(new Call(tokenCount, 0), nowNanos);
        quotas.createHeaders(nowNanos).forEach(exchange.getResponseHeaders()::set);
        if (delayNanos > 0) {
            throttledCount++;
            exchange.getResponseHeaders().set("retry-after-ms", Long.toString(Math.ceilDiv(delayNanos, 1_000_000)));
            sendResponse(exchange, 429);
        } else {
            servedCount++;
            exchange.getResponseHeaders().set(TOKENS_HEADER, Long.toString(tokenCount));
            var _ = timer.schedule(() -> sendResponse(exchange, 204), LATENCY_NANOS, TimeUnit.NANOSECONDS);
        }
    }

    private static void sendResponse(HttpExchange exchange, int status) {
        try (exchange) {
            exchange.sendResponseHeaders(status, -1);
        } catch (IOException _) {
            // The client has closed the connection.
        }
    }
}
