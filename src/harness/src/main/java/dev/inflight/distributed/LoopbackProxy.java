package dev.inflight.distributed;

import dev.inflight.workload.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A TCP proxy to a loopback port that delays replies without limiting their throughput. */
public final class LoopbackProxy implements AutoCloseable {
    private interface Task {
        void run() throws IOException;
    }

    private static final int BUFFER_SIZE = 65_536;

    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.ofLiteral(RedisServer.HOST));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final int targetPort;
    private final long delayNanos;

    public LoopbackProxy(int targetPort, Duration replyDelay) throws IOException {
        this.targetPort = targetPort;
        delayNanos = replyDelay.toNanos();
        startThread(this::acceptConnections);
    }

    public String getUri() {
        return RedisServer.formatUri(listener.getLocalPort());
    }

    @Override
    public void close() throws IOException {
        listener.close();
        sockets.forEach(this::closeSocket);
    }

    private void acceptConnections() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server = new Socket(listener.getInetAddress(), targetPort);
            for (Socket socket : Set.of(client, server)) {
                socket.setTcpNoDelay(true);
                sockets.add(socket);
            }
            startThread(() -> client.getInputStream().transferTo(server.getOutputStream()), client, server);
            startThread(() -> forwardReplies(server, client), client, server);
        }
    }

    /** The timer runs the writes in order, and those that are pending before it closes. */
    private void forwardReplies(Socket server, Socket client) throws IOException {
        InputStream replies = server.getInputStream();
        byte[] buffer = new byte[BUFFER_SIZE];
        try (ScheduledExecutorService timer = Threads.createTimer()) {
            for (int length = replies.read(buffer); length > 0; length = replies.read(buffer)) {
                byte[] reply = Arrays.copyOf(buffer, length);
                Task write = () -> client.getOutputStream().write(reply);
                var _ = timer.schedule(() -> runTask(write), delayNanos, TimeUnit.NANOSECONDS);
            }
        }
    }

    private void startThread(Task task, Socket... closedAtEnd) {
        Thread.ofPlatform().daemon().name("loopback-proxy").start(() -> {
            runTask(task);
            Arrays.stream(closedAtEnd).forEach(this::closeSocket);
        });
    }

    private static void runTask(Task task) {
        try {
            task.run();
        } catch (IOException _) {
            // One side has closed its socket, which ends the connection.
        }
    }

    private void closeSocket(Socket socket) {
        sockets.remove(socket);
        runTask(socket::close);
    }
}
