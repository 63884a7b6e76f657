package dev.inflight.redis;

import dev.inflight.redis.Connector.Connections;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.RedisReadOnlyException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import io.lettuce.core.codec.Base16;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Runs the script and receives wake-up messages. It replaces its connections when they close or stall. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ScriptConnection {
    /** The script's result, and the local times between which Redis computed it. */
    record Response(List<?> values, long sentNanos, long receivedNanos) {}

    private static final long MIN_CONNECT_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final byte[] SCRIPT = readScript();
    private static final String SCRIPT_DIGEST = Base16.digest(SCRIPT);

    private final Connector connector;
    private final String channel;
    private final Consumer<String> onMessage;
    private final LongSupplier clock;
    private final long commandTimeoutNanos;
    private final AtomicLong minRoundTripNanos = new AtomicLong();
    private CompletableFuture<Connections> current;
    private long connectStartNanos;
    private boolean closed;

    ScriptConnection(
            Connector connector,
            String channel,
            Consumer<String> onMessage,
            LongSupplier clock,
            long commandTimeoutNanos) {
        this.connector = connector;
        this.channel = channel;
        this.onMessage = onMessage;
        this.clock = clock;
        this.commandTimeoutNanos = commandTimeoutNanos;
        current = startConnecting();
    }

    /** Returns the shortest round trip of any command, or 0 before the first. */
    long getMinRoundTripNanos() {
        return minRoundTripNanos.get();
    }

    /** Runs the script once. It may have been executed although the future fails. */
    CompletableFuture<Response> runScript(String key, String[] arguments) {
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

    private CompletableFuture<Response> evaluate(
            RedisScriptingAsyncCommands<String, String> commands, String[] keys, String[] arguments) {
        return timeCommand(() -> commands.evalsha(SCRIPT_DIGEST, ScriptOutputType.MULTI, keys, arguments))
                .exceptionallyCompose(error -> unwrap(error) instanceof RedisNoScriptException
                        ? timeCommand(() -> commands.eval(SCRIPT, ScriptOutputType.MULTI, keys, arguments))
                        : CompletableFuture.failedFuture(error));
    }

    private CompletableFuture<Response> timeCommand(Supplier<CompletionStage<List<?>>> send) {
        long sentNanos = clock.getAsLong();
        return send.get().toCompletableFuture().thenApply(values -> {
            long receivedNanos = clock.getAsLong();
            minRoundTripNanos.accumulateAndGet(
                    receivedNanos - sentNanos, (least, sample) -> least == 0 ? sample : Math.min(least, sample));
            return new Response(values, sentNanos, receivedNanos);
        });
    }

    /** An error reply leaves the connection usable, unless a failover has made its server a replica or is under way. */
    private static boolean needsNewConnection(Throwable error) {
        return !(error instanceof RedisCommandExecutionException)
                || error instanceof RedisReadOnlyException
                || String.valueOf(error.getMessage()).startsWith("CLUSTERDOWN");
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
        awaitCompletion(timeCommand(
                () -> connections.subscriber().async().subscribe(channel).thenApply(_ -> List.of())));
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
