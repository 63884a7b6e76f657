package dev.inflight.distributed;

import dev.inflight.workload.Identified;
import java.util.function.Function;

/** The libraries that keep a limit in Redis. */
@SuppressWarnings("ImmutableEnumChecker") // The factories are stateless.
public enum RedisContender implements Identified {
    INFLIGHT("inflight-redis", InflightRedisClient::new),
    BUCKET4J_BATCHING("Bucket4j with batching", Bucket4jRedisClient::new),
    REDISSON("Redisson", RedissonRedisClient::new);

    private final String label;
    private final Function<String, RedisLimiterClient> factory;

    RedisContender(String label, Function<String, RedisLimiterClient> factory) {
        this.label = label;
        this.factory = factory;
    }

    @Override
    public String getLabel() {
        return label;
    }

    public boolean hasInFlightLimit() {
        return this != BUCKET4J_BATCHING;
    }

    public RedisLimiterClient connect(String uri) {
        return factory.apply(uri);
    }
}
