package dev.inflight.redis;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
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

    StoreSession(StoreSettings settings, String address, ScriptConnection.Connector connector) {
        this.settings = settings;
        this.address = address;
        timer.setRemoveOnCancelPolicy(true);
        connection = new ScriptConnection(
                connector, "inflight:wake:" + id, this::wakeProvider, settings.getCommandTimeoutNanos());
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

    Future<?> schedule(Runnable task, long delayNanos) {
        return timer.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    }

    CompletableFuture<List<Long>> runScript(String key, String[] arguments) {
        return connection.runScript(key, arguments);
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
            provider.wake();
        }
    }
}
