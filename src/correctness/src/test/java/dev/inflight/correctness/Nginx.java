package dev.inflight.correctness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import com.sun.net.httpserver.HttpServer;
import dev.inflight.workload.Threads;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;

/** An nginx process on loopback with one limit, in front of a backend that responds after 20 ms. */
final class Nginx implements AutoCloseable {
    @SuppressWarnings("InlineFormatString") // The constructor would be hard to read with it inline.
    private static final String CONFIGURATION = """
            daemon off;
            master_process off;
            pid nginx.pid;
            error_log error.log crit;
            events { worker_connections 1024; }
            http {
                client_body_temp_path temp;
                proxy_temp_path temp;
                fastcgi_temp_path temp;
                uwsgi_temp_path temp;
                scgi_temp_path temp;
                log_format counted '$status $arg_input';
                access_log access.log counted;
                limit_req_zone $server_port zone=rate:1m rate=100r/s;
                limit_conn_zone $server_port zone=connections:1m;
                limit_req_status 429;
                limit_conn_status 429;
                server {
                    listen 127.0.0.1:%d %s;
                    location / {
                        %s;
                        proxy_pass http://127.0.0.1:%d;
                    }
                }
            }
            """;

    record Request(int status, int input) {}

    private final ScheduledExecutorService timer = Threads.createTimer();
    private final Path directory;
    private final HttpServer backend;
    private final int port;
    private final Process process;

    /** If nginx is not installed, skips the test, or fails it if the environment variable {@code CI} is set. */
    Nginx(Path directory, String limitDirective) throws IOException, InterruptedException {
        this(directory, "", limitDirective);
    }

    /** {@code listenOptions} ends the listen directive, and may add further directives of the server. */
    Nginx(Path directory, String listenOptions, String limitDirective) throws IOException, InterruptedException {
        Path executable = findExecutable();
        this.directory = directory;
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        backend = HttpServer.create(new InetSocketAddress(loopback, 0), 512);
        backend.createContext("/", exchange -> {
            var _ = timer.schedule(
                    () -> {
                        exchange.sendResponseHeaders(204, -1);
                        exchange.close();
                        return null;
                    },
                    20,
                    MILLISECONDS);
        });
        backend.start();
        try (ServerSocket unusedSocket = new ServerSocket(0, 1, loopback)) {
            port = unusedSocket.getLocalPort();
        }
        Files.writeString(
                directory.resolve("nginx.conf"),
                CONFIGURATION.formatted(
                        port,
                        listenOptions,
                        limitDirective,
                        backend.getAddress().getPort()));
        process = new ProcessBuilder(executable.toString(), "-p", directory + File.separator, "-c", "nginx.conf")
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output.log").toFile())
                .start();
        // nginx writes the pid file once it listens.
        while (!Files.exists(directory.resolve("nginx.pid"))) {
            if (process.waitFor(10, MILLISECONDS)) {
                close();
                throw new IOException("nginx did not start: " + Files.readString(directory.resolve("output.log")));
            }
        }
    }

    URI getUri(int input) {
        return URI.create("http://127.0.0.1:" + port + "/?input=" + input);
    }

    /** Stops nginx first, so that the log is complete. */
    List<Request> readAccessLog() throws IOException {
        close();
        return Files.readAllLines(directory.resolve("access.log")).stream()
                .map(line -> new Request(Integer.parseInt(line.substring(0, 3)), Integer.parseInt(line.substring(4))))
                .toList();
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
        backend.stop(0);
        timer.shutdownNow();
    }

    /** Debian installs it in /usr/sbin, which is not on a user's PATH. */
    private static Path findExecutable() {
        return Stream.concat(Arrays.stream(System.getenv("PATH").split(File.pathSeparator)), Stream.of("/usr/sbin"))
                .map(directory -> Path.of(directory, "nginx"))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> {
                    String message = "nginx is neither on PATH nor in /usr/sbin";
                    if (System.getenv("CI") != null) {
                        return fail(message + ", and CI is set");
                    }
                    System.out.println("Skipping a test: " + message);
                    return abort(message);
                });
    }
}
