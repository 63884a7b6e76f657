package dev.inflight.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Opens the connections to a server, a Sentinel's master or a cluster. */
interface Connector {
    Duration SENTINEL_POLL_INTERVAL = Duration.ofMillis(250);
    Duration TOPOLOGY_TIMEOUT = Duration.ofSeconds(2);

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
                commandConnection.close();
                throw e;
            }
        }

        boolean isOpen() {
            return commandConnection.isOpen() && subscriber.isOpen();
        }

        CompletableFuture<Void> close() {
            return CompletableFuture.allOf(commandConnection.closeAsync(), subscriber.closeAsync());
        }
    }

    /** Opens both connections, and may block. */
    Connections connect();

    static Connector create(RedisClient client, RedisURI uri) {
        Connector direct = () -> {
            var connection = client.connect(uri);
            return Connections.open(connection, connection.async(), () -> client.connectPubSub(uri));
        };
        return uri.getSentinels().isEmpty()
                ? direct
                : () -> {
                    SocketAddress master;
                    try (var sentinel = client.connectSentinel(uri)) {
                        master = sentinel.sync().getMasterAddrByName(uri.getSentinelMasterId());
                    }
                    Connections connections = direct.connect();
                    Thread.ofPlatform()
                            .daemon()
                            .name("inflight-redis-sentinel")
                            .start(() -> closeAfterFailover(connections, master, client, uri));
                    return connections;
                };
    }

    static Connector create(RedisClusterClient client) {
        return () -> {
            // By default Lettuce keeps its first topology, and with it a failed master. A node that stalls is not
            // awaited.
            client.refreshPartitionsAsync()
                    .toCompletableFuture()
                    .completeOnTimeout(null, TOPOLOGY_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS)
                    .join();
            var connection = client.connect();
            return Connections.open(connection, connection.async(), client::connectPubSub);
        };
    }

    /** A master that Sentinel has replaced keeps its connections, and accepts writes, for several seconds. */
    private static void closeAfterFailover(
            Connections connections, SocketAddress master, RedisClient client, RedisURI uri) {
        while (waitWhileOpen(connections)) {
            try (var sentinel = client.connectSentinel(uri)) {
                sentinel.setTimeout(TOPOLOGY_TIMEOUT);
                do {
                    if (!Objects.equals(master, sentinel.sync().getMasterAddrByName(uri.getSentinelMasterId()))) {
                        connections.close().join();
                    }
                } while (waitWhileOpen(connections));
            } catch (RedisException | IllegalStateException _) {
                // The master stays in use while no Sentinel answers.
            }
        }
    }

    private static boolean waitWhileOpen(Connections connections) {
        LockSupport.parkNanos(SENTINEL_POLL_INTERVAL.toNanos());
        return connections.isOpen();
    }
}
