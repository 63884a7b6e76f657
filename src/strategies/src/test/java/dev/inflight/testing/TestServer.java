package dev.inflight.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** An HTTP/1.1 server on loopback whose responses a test scripts. The path of a request ends in its input. */
public final class TestServer implements AutoCloseable {
    public static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    static {
        // Otherwise each small response waits 40 ms for an acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    /** Runs on a thread of its own for each request, so it may block. Attempts count from 1. */
    public interface Script {
        Response respond(int input, int attempt) throws InterruptedException;
    }

    public interface Body {
        void writeTo(OutputStream output) throws IOException, InterruptedException;
    }

    public record Response(int status, Map<String, String> headers, Body body) {
        /** Closes the connection without a response. */
        public static final Response NONE = of(0, "");

        public static Response of(int status, String body) {
            return of(status, Map.of(), body);
        }

        public static Response of(int status, Map<String, String> headers, String body) {
            return new Response(status, headers, output -> output.write(body.getBytes(UTF_8)));
        }
    }

    /** A request is in flight until its body has been written. */
    public final CallCounter counter = new CallCounter();

    private final Map<Integer, Integer> attemptCounts = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final HttpServer server;
    private volatile Script script = (input, _) -> Response.of(200, String.valueOf(input));

    public TestServer() {
        try {
            var address = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
            server = HttpServer.create(address, 256, "/", this::handleRequest);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(threads);
        server.start();
    }

    public void setScript(Script script) {
        this.script = script;
    }

    public int getPort() {
        return server.getAddress().getPort();
    }

    public URI getUri(int input) {
        return URI.create("http://127.0.0.1:" + getPort() + "/" + input);
    }

    public int getAttemptCount(int input) {
        return attemptCounts.getOrDefault(input, 0);
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        int input = Integer.parseInt(path.substring(path.lastIndexOf('/') + 1));
        counter.recordStart();
        try (exchange) {
            try {
                Response response = script.respond(input, attemptCounts.merge(input, 1, Integer::sum));
                if (response.equals(Response.NONE)) {
                    throw new IOException("the script closes the connection");
                }
                response.headers().forEach(exchange.getResponseHeaders()::add);
                boolean hasBody = response.status() != 304;
                exchange.sendResponseHeaders(response.status(), hasBody ? 0 : -1);
                if (hasBody) {
                    response.body().writeTo(exchange.getResponseBody());
                }
            } catch (InterruptedException _) {
                // The server is closing.
            } finally {
                // Before the last chunk, so that the client's next request finds the slot free.
                counter.recordEnd();
            }
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
