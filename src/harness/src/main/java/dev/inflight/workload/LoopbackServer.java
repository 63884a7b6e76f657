package dev.inflight.workload;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/**
 * A concurrency-limited API on loopback. {@code GET /7} returns {@code 7} after that input's delay, or 429 at once while the cap is
 * reached. Like most servers, it keeps working on a request after the client disconnects.
 */
public final class LoopbackServer implements AutoCloseable {
    public static final int OK = 200;
    public static final int TOO_MANY_REQUESTS = 429;
    private static final int MAX_CONNECTIONS = 4096;

    static {
        // Otherwise small responses wait 40 ms for an acknowledgement, and idle connections are closed while the client
        // reuses them.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        System.setProperty("sun.net.httpserver.maxIdleConnections", String.valueOf(MAX_CONNECTIONS));
    }

    /** The response to one request that is within the cap. */
    public record Reply(int status, long delayNanos) {}

    /** One job's replies, and what the server counted during it. */
    public static final class Traffic {
        private final IntFunction<Reply> replies;
        private final Probe probe = new Probe();
        private final AtomicInteger rejections = new AtomicInteger();

        private Traffic(IntFunction<Reply> replies) {
            this.replies = replies;
        }

        /** The maximum number of concurrent requests, counting one that was being rejected. */
        public int peak() {
            return probe.getPeak();
        }

        /** Waits for the requests that the server still works on, such as a hedged job's losing attempts. */
        public void awaitIdle() throws InterruptedException {
            while (probe.getInFlight() > 0) {
                Thread.sleep(1);
            }
        }

        /** The number of requests rejected for exceeding the cap. */
        public int rejections() {
            return rejections.get();
        }
    }

    private final HttpServer server;
    private final ScheduledExecutorService timer = Threads.createTimer();
    private final int cap;
    private volatile Traffic traffic = new Traffic(_ -> new Reply(OK, 0));

    public LoopbackServer(int cap) throws IOException {
        this.cap = cap;
        server = HttpServer.create(
                new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), MAX_CONNECTIONS);
        server.createContext("/", this::handleRequest);
        server.start();
    }

    /** Responds with {@code replies} from now on. One thread calls it, once per request. */
    public Traffic serve(IntFunction<Reply> replies) {
        traffic = new Traffic(replies);
        return traffic;
    }

    public URI getUri(int input) {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/" + input);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void handleRequest(HttpExchange exchange) {
        Traffic current = traffic;
        int input = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
        if (current.probe.recordStart() > cap) {
            current.rejections.incrementAndGet();
            sendResponse(current, exchange, TOO_MANY_REQUESTS, input);
            return;
        }
        Reply reply = current.replies.apply(input);
        timer.schedule(
                () -> sendResponse(current, exchange, reply.status(), input), reply.delayNanos(), TimeUnit.NANOSECONDS);
    }

    private static void sendResponse(Traffic traffic, HttpExchange exchange, int status, int input) {
        // Before the response, so that the client's next request finds the slot free.
        traffic.probe.recordEnd();
        byte[] body = String.valueOf(input).getBytes(StandardCharsets.US_ASCII);
        try (exchange) {
            if (status == TOO_MANY_REQUESTS) {
                exchange.getResponseHeaders().set("Retry-After", "1");
            }
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        } catch (IOException _) {
            // The client has closed the connection.
        }
    }

    @Override
    public void close() {
        server.stop(0);
        timer.shutdownNow();
    }
}
