package dev.inflight.distributed;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The libraries that keep a limit in Redis. */
@SuppressWarnings("ImmutableEnumChecker") // The factories are stateless.
public enum RedisContender {
    INFLIGHT("inflight", "inflight-redis", InflightRedisClient::new),
    BUCKET4J("bucket4jBatching", "Bucket4j with batching", Bucket4jRedisClient::new),
    REDISSON("redisson", "Redisson", RedissonRedisClient::new);

    private final String id;
    private final String label;
    private final Function<String, RedisLimiterClient> factory;

    RedisContender(String id, String label, Function<String, RedisLimiterClient> factory) {
        this.id = id;
        this.label = label;
        this.factory = factory;
    }

    public static List<String> getIds() {
        return Arrays.stream(values()).map(contender -> contender.id).toList();
    }

    public static Optional<RedisContender> findById(String id) {
        return Arrays.stream(values())
                .filter(contender -> contender.id.equals(id))
                .findFirst();
    }

    /** Returns an unknown {@code id} itself. */
    public static String getLabel(String id) {
        return findById(id).map(contender -> contender.label).orElse(id);
    }

    public boolean hasInFlightLimit() {
        return this != BUCKET4J;
    }

    public RedisLimiterClient connect(String uri) {
        return factory.apply(uri);
    }
}
