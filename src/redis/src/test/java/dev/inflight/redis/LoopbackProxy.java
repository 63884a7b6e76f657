package dev.inflight.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A TCP proxy to a loopback port that delays replies without limiting their throughput, and can drop them. */
final class LoopbackProxy implements AutoCloseable {
    private interface Task {
        void run() throws IOException, InterruptedException;
    }

    /** No bytes stand for the end of the stream. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Chunk(byte[] bytes, long dueNanos) {}

    private static final int BUFFER_SIZE = 65_536;

    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.ofLiteral(RedisServer.HOST));
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger droppedReplyCount = new AtomicInteger();
    private final int targetPort;
    private final long delayNanos;
    private volatile boolean dropsReplies;

    LoopbackProxy(int targetPort, Duration replyDelay) throws IOException {
        this.targetPort = targetPort;
        delayNanos = replyDelay.toNanos();
        startThread(this::acceptConnections);
    }

    String getUri() {
        return RedisServer.formatUri(listener.getLocalPort());
    }

    /** While this is set, requests still reach the server. */
    void setDropsReplies(boolean drops) {
        dropsReplies = drops;
    }

    int getDroppedReplyCount() {
        return droppedReplyCount.get();
    }

    public void closeConnections() {
        sockets.forEach(this::closeSocket);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        closeConnections();
    }

    private void acceptConnections() throws IOException {
        while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server;
            try {
                server = new Socket(listener.getInetAddress(), targetPort);
            } catch (ConnectException _) {
                // The server is restarting.
                client.close();
                continue;
            }
            for (Socket socket : Set.of(client, server)) {
                socket.setTcpNoDelay(true);
                sockets.add(socket);
            }
            BlockingQueue<Chunk> replies = new LinkedBlockingQueue<>();
            startThread(() -> client.getInputStream().transferTo(server.getOutputStream()), client, server);
            startThread(() -> readReplies(server, replies));
            startThread(() -> writeReplies(replies, client), client, server);
        }
    }

    private void readReplies(Socket server, BlockingQueue<Chunk> replies) throws IOException {
        byte[] buffer = new byte[BUFFER_SIZE];
        try {
            for (int length = server.getInputStream().read(buffer);
                    length > 0;
                    length = server.getInputStream().read(buffer)) {
                if (dropsReplies) {
                    droppedReplyCount.incrementAndGet();
                } else {
                    replies.add(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime() + delayNanos));
                }
            }
        } finally {
            replies.add(new Chunk(new byte[0], 0));
        }
    }

    private static void writeReplies(BlockingQueue<Chunk> replies, Socket client)
            throws IOException, InterruptedException {
        for (Chunk chunk = replies.take(); chunk.bytes().length > 0; chunk = replies.take()) {
            while (chunk.dueNanos() - System.nanoTime() > 0) {
                LockSupport.parkNanos(chunk.dueNanos() - System.nanoTime());
            }
            client.getOutputStream().write(chunk.bytes());
        }
    }

    private void startThread(Task task, Socket... closedAtEnd) {
        Thread.ofPlatform().daemon().name("loopback-proxy").start(() -> {
            try {
                task.run();
            } catch (IOException | InterruptedException _) {
                // One side has closed its socket, which ends the connection.
            } finally {
                Arrays.stream(closedAtEnd).forEach(this::closeSocket);
            }
        });
    }

    private void closeSocket(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
