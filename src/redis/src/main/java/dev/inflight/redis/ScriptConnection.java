package dev.inflight.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.RedisReadOnlyException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.Base16;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs the script and receives wake-up messages. It replaces its connections when they close or stall. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ScriptConnection {
    /** Opens both connections, and may block. */
    interface Connector {
        Connections connect();
    }

    record Connections(
            StatefulConnection<String, String> commandConnection,
            RedisScriptingAsyncCommands<String, String> commands,
            StatefulRedisPubSubConnection<String, String> subscriber) {
        private static Connections open(
                StatefulConnection<String, String> commandConnection,
                RedisScriptingAsyncCommands<String, String> commands,
                Supplier<StatefulRedisPubSubConnection<String, String>> openSubscriber) {
            try {
                return new Connections(commandConnection, commands, openSubscriber.get());
            } catch (RuntimeException e) {
                commandConnection.closeAsync();
                throw e;
            }
        }

        private boolean isOpen() {
            return commandConnection.isOpen() && subscriber.isOpen();
        }

        private CompletableFuture<Void> close() {
            return CompletableFuture.allOf(commandConnection.closeAsync(), subscriber.closeAsync());
        }
    }

    private static final long MIN_CONNECT_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final byte[] SCRIPT = readScript();
    private static final String SCRIPT_DIGEST = Base16.digest(SCRIPT);

    private final Connector connector;
    private final String channel;
    private final Consumer<String> onMessage;
    private final long commandTimeoutNanos;
    private CompletableFuture<Connections> current;
    private long connectStartNanos;
    private boolean closed;

    ScriptConnection(Connector connector, String channel, Consumer<String> onMessage, long commandTimeoutNanos) {
        this.connector = connector;
        this.channel = channel;
        this.onMessage = onMessage;
        this.commandTimeoutNanos = commandTimeoutNanos;
        current = startConnecting();
    }

    static Connector createConnector(RedisClient client, RedisURI uri) {
        return () -> {
            var connection = client.connect(uri);
            return Connections.open(connection, connection.async(), () -> client.connectPubSub(uri));
        };
    }

    static Connector createConnector(RedisClusterClient client) {
        return () -> {
            var connection = client.connect();
            return Connections.open(connection, connection.async(), client::connectPubSub);
        };
    }

    /** Runs the script once. It may have been executed although the future fails. */
    CompletableFuture<List<Long>> runScript(String key, String[] arguments) {
        CompletableFuture<Connections> connecting = getConnections();
        return connecting.thenCompose(connections -> evaluate(connections.commands(), new String[] {key}, arguments)
                .orTimeout(commandTimeoutNanos, TimeUnit.NANOSECONDS)
                .whenComplete((_, error) -> {
                    if (error != null && needsNewConnection(unwrap(error))) {
                        discard(connecting);
                    }
                }));
    }

    synchronized CompletableFuture<Void> close() {
        closed = true;
        CompletableFuture<Connections> last = current;
        current = createClosedFuture();
        return last.thenCompose(Connections::close);
    }

    /** Blocks until the future succeeds or fails, for at most the command timeout. */
    void awaitCompletion(CompletableFuture<?> future) {
        future.handle((_, _) -> true)
                .completeOnTimeout(false, commandTimeoutNanos, TimeUnit.NANOSECONDS)
                .join();
    }

    static Throwable unwrap(Throwable error) {
        return error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
    }

    private static CompletableFuture<List<Long>> evaluate(
            RedisScriptingAsyncCommands<String, String> commands, String[] keys, String[] arguments) {
        return commands.<List<Long>>evalsha(SCRIPT_DIGEST, ScriptOutputType.MULTI, keys, arguments)
                .toCompletableFuture()
                .exceptionallyCompose(error -> unwrap(error) instanceof RedisNoScriptException
                        ? commands.<List<Long>>eval(SCRIPT, ScriptOutputType.MULTI, keys, arguments)
                        : CompletableFuture.<List<Long>>failedFuture(error));
    }

    /** An error reply leaves the connection usable, unless a failover has made its server a replica. */
    private static boolean needsNewConnection(Throwable error) {
        return !(error instanceof RedisCommandExecutionException) || error instanceof RedisReadOnlyException;
    }

    private synchronized CompletableFuture<Connections> getConnections() {
        if (current.state() == Future.State.SUCCESS && !current.resultNow().isOpen()) {
            discard(current);
        }
        boolean mayConnect = !closed && System.nanoTime() - connectStartNanos >= MIN_CONNECT_INTERVAL_NANOS;
        if (current.isCompletedExceptionally() && mayConnect) {
            current = startConnecting();
        }
        return current;
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void discard(CompletableFuture<Connections> connecting) {
        if (current == connecting) {
            current = createClosedFuture();
            connecting.thenCompose(Connections::close);
        }
    }

    private static CompletableFuture<Connections> createClosedFuture() {
        return CompletableFuture.failedFuture(new IllegalStateException("the connection is closed"));
    }

    private CompletableFuture<Connections> startConnecting() {
        connectStartNanos = System.nanoTime();
        return CompletableFuture.supplyAsync(
                this::connectAndSubscribe,
                task -> Thread.ofPlatform()
                        .daemon()
                        .name("inflight-redis-connect")
                        .start(task));
    }

    private Connections connectAndSubscribe() {
        Connections connections = connector.connect();
        connections.subscriber().addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String messageChannel, String message) {
                onMessage.accept(message);
            }
        });
        // Without the subscription, which an ACL may forbid, waiters still ask again at each renewal.
        awaitCompletion(connections.subscriber().async().subscribe(channel).toCompletableFuture());
        return connections;
    }

    private static byte[] readScript() {
        try (InputStream input = Objects.requireNonNull(ScriptConnection.class.getResourceAsStream("limit.lua"))) {
            return input.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
