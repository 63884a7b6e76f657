package dev.inflight.redis;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What the providers of one store share: the connection, a timer thread, and the routing of wake-up messages. */
final class StoreSession {
    private final StoreSettings settings;
    private final String address;
    private final String id = Long.toUnsignedString(UUID.randomUUID().getLeastSignificantBits(), Character.MAX_RADIX);
    private final long originNanos = System.nanoTime();
    private final AtomicLong providerCount = new AtomicLong();
    private final AtomicBoolean closed = new AtomicBoolean();
    /** Only those that hold, await or have yet to report permits, so that an idle key costs nothing here. */
    private final Map<String, RedisPermitProvider> activeProviders = new ConcurrentHashMap<>();

    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("inflight-redis").factory(), new ThreadPoolExecutor.DiscardPolicy());
    private final ScriptConnection connection;
    private final AtomicBoolean warnedOfEviction = new AtomicBoolean();
    private volatile long fallbackEndNanos;

    StoreSession(StoreSettings settings, String address, Connector connector) {
        this.settings = settings;
        this.address = address;
        timer.setRemoveOnCancelPolicy(true);
        connection = new ScriptConnection(
                connector,
                "inflight:wake:" + id,
                this::wakeProvider,
                this::getNanos,
                settings.getCommandTimeoutNanos());
    }

    StoreSettings getSettings() {
        return settings;
    }

    String getAddress() {
        return address;
    }

    /** Returns the positive time since the store's creation. It is never compared with another machine's. */
    long getNanos() {
        return System.nanoTime() - originNanos;
    }

    /** Returns a new client id. The script derives the store's channel from the part before the colon. */
    String createClientId() {
        return id + ":" + providerCount.incrementAndGet();
    }

    void register(String clientId, RedisPermitProvider provider) {
        activeProviders.put(clientId, provider);
    }

    void unregister(String clientId) {
        activeProviders.remove(clientId);
    }

    ScheduledExecutorService getTimer() {
        return timer;
    }

    ScriptConnection getConnection() {
        return connection;
    }

    /** Spares other limits and keys a timeout of their own, for as long as attempts keep failing. */
    void beginFallback() {
        fallbackEndNanos = getNanos() + settings.leaseNanos();
    }

    boolean isFallbackDue() {
        return fallbackEndNanos != 0 && getNanos() < fallbackEndNanos;
    }

    void onReply(ScriptReply reply) {
        fallbackEndNanos = 0;
        if (reply.mayEvict() && !warnedOfEviction.getAndSet(true)) {
            System.getLogger(RedisLimitStore.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "Redis at " + address + " can evict a limit, which resets its used quota."
                                    + " Set maxmemory-policy to noeviction.");
        }
    }

    RedisLimitException createError(String problem, @Nullable Throwable cause) {
        return new RedisLimitException("Redis at " + address + " " + problem, cause);
    }

    boolean isClosed() {
        return closed.get();
    }

    /** Returns false if it was closed already. */
    boolean close() {
        if (closed.getAndSet(true)) {
            return false;
        }
        connection.awaitCompletion(CompletableFuture.allOf(activeProviders.values().stream()
                .map(RedisPermitProvider::shutDown)
                .toArray(CompletableFuture<?>[]::new)));
        timer.shutdownNow();
        connection.awaitCompletion(connection.close());
        return true;
    }

    private void wakeProvider(String clientId) {
        RedisPermitProvider provider = activeProviders.get(clientId);
        if (provider != null) {
            provider.requestReport(0);
        }
    }
}
