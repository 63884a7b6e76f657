package dev.inflight.distributed;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;

/** A {@code redis-server} process from {@code PATH}, on a free loopback port and without persistence. */
public final class RedisServer implements AutoCloseable {
    public static final String PROGRAM = "redis-server";
    public static final String HOST = "127.0.0.1";

    private static final Duration START_TIMEOUT = Duration.ofSeconds(20);

    private final int port = findFreePort();
    private final Path log = Files.createTempFile("inflight-redis", ".log");
    private final Process process = startProcess();
    private final Thread shutdownHook = new Thread(process::destroyForcibly);
    private final RedisClient client = RedisClient.create(getUri());
    private final RedisCommands<String, String> commands = client.connect().sync();

    public RedisServer() throws IOException, InterruptedException {
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    private static int findFreePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.ofLiteral(HOST))) {
            return socket.getLocalPort();
        }
    }

    public static String formatUri(int port) {
        return "redis://" + HOST + ":" + port;
    }

    public int getPort() {
        return port;
    }

    public String getUri() {
        return formatUri(port);
    }

    public long getScriptCallCount() {
        return Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+)")
                .matcher(commands.info("commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }

    @Override
    public void close() throws IOException {
        client.shutdown();
        process.destroyForcibly().onExit().join();
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
        Files.delete(log);
    }

    private Process startProcess() throws IOException, InterruptedException {
        Process started = new ProcessBuilder(PROGRAM, "--bind", HOST, "--port", Integer.toString(port), "--save", "")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        long deadlineNanos = System.nanoTime() + START_TIMEOUT.toNanos();
        // The log, unlike a connection, cannot come from another process that has taken the port.
        while (!Files.readString(log).contains("Ready to accept connections")) {
            if (!started.isAlive() || System.nanoTime() - deadlineNanos > 0) {
                started.destroyForcibly();
                throw new IOException(PROGRAM + " did not start on port " + port + ": " + Files.readString(log));
            }
            Thread.sleep(5);
        }
        return started;
    }
}
