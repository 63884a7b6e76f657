package dev.inflight.redis;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** A {@code redis-server} process from {@code PATH}, on a free loopback port and without persistence. */
final class RedisServer implements AutoCloseable {
    static final String PROGRAM = "redis-server";
    static final String HOST = "127.0.0.1";

    private static final Duration START_TIMEOUT = Duration.ofSeconds(20);

    private final int port = findFreePort();
    private final Path directory = Files.createTempDirectory("inflight-redis");
    private final List<String> command = new ArrayList<>();
    private final Thread shutdownHook = new Thread(this::kill);
    private volatile Process process;

    /** Starts a server with these lines in its configuration file and these further arguments. */
    RedisServer(List<String> configLines, String... arguments) throws IOException, InterruptedException {
        List<String> lines = new ArrayList<>(List.of("bind " + HOST, "port " + port, "save \"\""));
        lines.addAll(configLines);
        command.add(PROGRAM);
        command.add(Files.write(directory.resolve("redis.conf"), lines).toString());
        command.addAll(List.of(arguments));
        process = startProcess();
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    /** Avoids the ephemeral range, where an outgoing connection could take the port before the server does. */
    static int findFreePort() throws IOException {
        for (int attempt = 1; ; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.ofLiteral(HOST))) {
                return socket.getLocalPort();
            } catch (BindException e) {
                if (attempt == 20) {
                    throw e;
                }
            }
        }
    }

    static String formatUri(int port) {
        return "redis://" + HOST + ":" + port;
    }

    int getPort() {
        return port;
    }

    String getUri() {
        return formatUri(port);
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Kills the server if it runs, and starts it with what it has saved on the same port. */
    void restart() throws IOException, InterruptedException {
        kill();
        process = startProcess();
    }

    @Override
    public void close() throws IOException {
        kill();
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }

    private Process startProcess() throws IOException, InterruptedException {
        Path log = directory.resolve("redis.log");
        Process started = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        long deadlineNanos = System.nanoTime() + START_TIMEOUT.toNanos();
        // The log, unlike a connection, cannot come from another process that has taken the port.
        while (!Files.readString(log).matches("(?s).*(Ready to accept connections|Sentinel ID is).*")) {
            if (!started.isAlive() || System.nanoTime() - deadlineNanos > 0) {
                started.destroyForcibly();
                throw new IOException(PROGRAM + " did not start on port " + port + ": " + Files.readString(log));
            }
            Thread.sleep(5);
        }
        return started;
    }
}
