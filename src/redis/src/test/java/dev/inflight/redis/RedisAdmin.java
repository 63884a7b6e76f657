package dev.inflight.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A connection for inspecting and changing a server. */
final class RedisAdmin implements AutoCloseable {
    private final RedisClient client;
    private final RedisCommands<String, String> commands;

    RedisAdmin(RedisServer server) {
        client = RedisClient.create(server.getUri());
        commands = client.connect().sync();
    }

    RedisCommands<String, String> getCommands() {
        return commands;
    }

    /** Returns the server's time. */
    long getMicros() {
        List<String> time = commands.time();
        return Long.parseLong(time.getFirst()) * 1_000_000 + Long.parseLong(time.getLast());
    }

    long getScriptCallCount() {
        Matcher matcher = Pattern.compile("cmdstat_eval(?:sha)?:calls=(\\d+).*failed_calls=(\\d+)")
                .matcher(commands.info("commandstats"));
        return matcher.results()
                .mapToLong(match -> Long.parseLong(match.group(1)) - Long.parseLong(match.group(2)))
                .sum();
    }

    /** Lettuce's own method cannot name the bus port. */
    void meetClusterNode(int port, int busPort) {
        commands.dispatch(
                CommandType.CLUSTER,
                new StatusOutput<>(StringCodec.UTF8),
                new CommandArgs<>(StringCodec.UTF8)
                        .add("MEET")
                        .add(RedisServer.HOST)
                        .add(port)
                        .add(busPort));
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
