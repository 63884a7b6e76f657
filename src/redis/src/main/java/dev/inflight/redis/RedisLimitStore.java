package dev.inflight.redis;

import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.LimitStore;
import dev.inflight.spi.PermitProvider;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps limits in Redis or Valkey, so that they hold across processes. One store serves any number of limits, and is
 * thread-safe.
 *
 * {@snippet :
 * try (RedisLimitStore store = RedisLimitStore.connect("redis://cache:6379")) {
 *     SharedLimit api = SharedLimit.builder().inFlight(20).withStore(store, "search-api").build();
 *     Strategy.pool(api).map(queries, client::search).join();
 * }
 * }
 *
 * <p>It connects in the background and reconnects by itself. While Redis is unreachable nothing new starts, and after
 * the {@linkplain Builder#timeout timeout} waiters fail with a {@link RedisLimitException}. Where processes configure one
 * limit differently, the strictest value of each part applies.
 */
@SuppressWarnings("exports") // JSpecify is needed at our compile time only.
public final class RedisLimitStore implements LimitStore, AutoCloseable {
    private final StoreSession session;
    private final Runnable closeClient;

    private RedisLimitStore(StoreSession session, Runnable closeClient) {
        this.session = session;
        this.closeClient = closeClient;
    }

    /** Returns a store with the default options; see {@link Builder#connect(String)}. */
    public static RedisLimitStore connect(String uri) {
        return builder().connect(uri);
    }

    /** Returns a store with the default options; see {@link Builder#connect(RedisClient, RedisURI)}. */
    public static RedisLimitStore connect(RedisClient client, RedisURI uri) {
        return builder().connect(client, uri);
    }

    /** Returns a store with the default options; see {@link Builder#connect(RedisClusterClient)}. */
    public static RedisLimitStore connect(RedisClusterClient client) {
        return builder().connect(client);
    }

    /** Starts a store with other options. */
    public static Builder builder() {
        return new Builder();
    }

    @Override
    public PermitProvider createProvider(String name, @Nullable String key, LimitConfig config, Runnable onAvailable) {
        String redisKey =
                "inflight:" + ScriptRequest.escape(name) + (key == null ? "" : ":" + ScriptRequest.escape(key));
        return new RedisPermitProvider(session, redisKey, key != null, config, onAvailable);
    }

    /**
     * Fails the waiters, reports the last releases and disconnects, which blocks for a few seconds at most. Permits of
     * calls that are still running return when their lease ends. Other processes are not affected.
     */
    @Override
    public void close() {
        if (session.close()) {
            closeClient.run();
        }
    }

    @Override
    public String toString() {
        return "RedisLimitStore[" + session.getAddress() + "]";
    }

    /** Collects the options of a store. Each method rejects a bad value with an {@link IllegalArgumentException}. */
    public static final class Builder {
        private static final Duration MAX_DURATION = Duration.ofDays(365);
        private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(5);

        private long leaseNanos = Duration.ofSeconds(10).toNanos();
        private long timeoutNanos = Duration.ofSeconds(30).toNanos();
        private int fallbackProcessCount;

        private Builder() {}

        /**
         * Sets how long a process keeps its permits after its last contact with Redis: 10 s by default, and at least 500
         * ms. A live process renews them, however long its calls take.
         */
        public Builder lease(Duration lease) {
            leaseNanos = toNanos("lease", lease, Duration.ofMillis(500));
            return this;
        }

        /** Sets how long waiters wait for an unreachable Redis: 30 s by default. */
        public Builder timeout(Duration timeout) {
            timeoutNanos = toNanos("timeout", timeout, Duration.ofMillis(1));
            return this;
        }

        /**
         * After the timeout, continues on a limit in this process instead of failing, until Redis answers again. Each of
         * its parts is the configured one divided by {@code processCount}, and at least 1. The processes together can
         * then exceed the limit.
         */
        public Builder withLocalFallback(int processCount) {
            if (processCount < 1) {
                throw new IllegalArgumentException("processCount must be at least 1, but was " + processCount);
            }
            fallbackProcessCount = processCount;
            return this;
        }

        /**
         * Returns a store with a client of its own, without waiting for the connection.
         *
         * @param uri a Lettuce URI, such as {@code redis://host:6379}, {@code rediss://user:password@host} for TLS, or
         *     {@code redis-sentinel://host1,host2?sentinelMasterId=name}
         */
        public RedisLimitStore connect(String uri) {
            RedisURI redisUri = parseUri(uri);
            if (redisUri.getTimeout().equals(RedisURI.DEFAULT_TIMEOUT_DURATION)) {
                redisUri.setTimeout(HANDSHAKE_TIMEOUT);
            }
            RedisClient client = RedisClient.create();
            // ScriptConnection reconnects, without Lettuce's growing delays.
            client.setOptions(ClientOptions.builder().autoReconnect(false).build());
            return createStore(formatAddress(redisUri), Connector.create(client, redisUri), client::shutdown);
        }

        /** Returns a store that opens two connections of {@code client} to a server or Sentinel, and leaves the client open. */
        public RedisLimitStore connect(RedisClient client, RedisURI uri) {
            Objects.requireNonNull(client, "client");
            return createStore(formatAddress(uri), Connector.create(client, uri), () -> {});
        }

        /** Returns a store that opens two connections of {@code client} to a cluster, and leaves the client open. */
        public RedisLimitStore connect(RedisClusterClient client) {
            Objects.requireNonNull(client, "client");
            // The client does not disclose its seed addresses. Lettuce's error, which is the cause, names them.
            return createStore("the cluster client's nodes", Connector.create(client), () -> {});
        }

        private RedisLimitStore createStore(String address, Connector connector, Runnable closeClient) {
            StoreSettings settings = new StoreSettings(leaseNanos, timeoutNanos, fallbackProcessCount);
            return new RedisLimitStore(new StoreSession(settings, address, connector), closeClient);
        }

        @SuppressWarnings("UnusedException") // The parser's message quotes the URI, and so its password.
        private static RedisURI parseUri(String uri) {
            try {
                return RedisURI.create(Objects.requireNonNull(uri, "uri"));
            } catch (IllegalArgumentException | IllegalStateException _) {
                throw new IllegalArgumentException("uri must be a Redis URI such as redis://user:password@host:6379,"
                        + " with reserved characters in the password percent-encoded");
            }
        }

        private static String formatAddress(RedisURI uri) {
            if (!uri.getSentinels().isEmpty()) {
                return uri.getSentinels().stream().map(Builder::formatAddress).collect(Collectors.joining(","));
            }
            return uri.getSocket() != null ? uri.getSocket() : uri.getHost() + ":" + uri.getPort();
        }

        private static long toNanos(String name, Duration value, Duration minimum) {
            if (value.compareTo(minimum) < 0 || value.compareTo(MAX_DURATION) > 0) {
                throw new IllegalArgumentException(
                        name + " must be from " + minimum.toMillis() + " ms to 365 days, but was " + value);
            }
            return value.toNanos();
        }
    }
}
