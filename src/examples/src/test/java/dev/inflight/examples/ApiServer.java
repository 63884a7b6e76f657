package dev.inflight.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.inflight.testing.CallCounter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** An HTTP server on loopback that takes 20 ms for each request, and records the statuses that each input received. */
final class ApiServer implements AutoCloseable {
    /** Sends status 200 and then only white space, until the client disconnects. At most one for each server. */
    static final Response STALL = new Response(0, "");

    static {
        // Otherwise each small response waits 40 ms for an acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    interface InputParser {
        int parseInput(HttpExchange exchange) throws IOException;
    }

    /** May block. Attempts count from 1. */
    interface Script {
        Response respond(int input, int attempt) throws InterruptedException;
    }

    record Response(int status, Map<String, String> headers, String body) {
        Response(int status, String body) {
            this(status, Map.of(), body);
        }
    }

    /** Counts a request until its response begins, so it never includes one that the client has seen end. */
    final CallCounter counter = new CallCounter();

    private final Map<Integer, List<Integer>> statusesByInput = new ConcurrentHashMap<>();
    private final CountDownLatch stallDisconnected = new CountDownLatch(1);
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final HttpServer server;

    ApiServer(InputParser parser, Script script) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 256);
        addContext("/", exchange -> {
            int input = parser.parseInput(exchange);
            List<Integer> statuses = statusesByInput.computeIfAbsent(input, _ -> new CopyOnWriteArrayList<>());
            counter.recordStart();
            try {
                Thread.sleep(20);
                Response response = script.respond(input, statuses.size() + 1);
                statuses.add(response.status());
                return response;
            } finally {
                counter.recordEnd();
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    interface Handler {
        Response respond(HttpExchange exchange) throws IOException, InterruptedException;
    }

    /** Serves the paths that begin with {@code prefix} without counting them. */
    void addContext(String prefix, Handler handler) {
        server.createContext(prefix, exchange -> {
            try (exchange) {
                sendResponse(exchange, handler.respond(exchange));
            } catch (InterruptedException _) {
                // The server is closing.
            }
        });
    }

    static int parseLastSegment(HttpExchange exchange) {
        String path = exchange.getRequestURI().getPath();
        return Integer.parseInt(path.substring(path.lastIndexOf('/') + 1));
    }

    String getUrl() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    List<Integer> getStatuses(int input) {
        return statusesByInput.getOrDefault(input, List.of());
    }

    int countResponses(int status) {
        return statusesByInput.values().stream()
                .mapToInt(statuses -> Collections.frequency(statuses, status))
                .sum();
    }

    /** Returns false if the client keeps the stalled request open for 5 s more. */
    boolean awaitStallDisconnected() throws InterruptedException {
        return stallDisconnected.await(5, TimeUnit.SECONDS);
    }

    private void sendResponse(HttpExchange exchange, Response response) throws IOException, InterruptedException {
        response.headers().forEach(exchange.getResponseHeaders()::add);
        if (!response.equals(STALL)) {
            exchange.sendResponseHeaders(response.status(), 0);
            exchange.getResponseBody().write(response.body().getBytes(UTF_8));
            return;
        }
        try {
            exchange.sendResponseHeaders(200, 0);
            while (true) {
                exchange.getResponseBody().write(' ');
                exchange.getResponseBody().flush();
                Thread.sleep(50);
            }
        } catch (IOException _) {
            stallDisconnected.countDown();
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
