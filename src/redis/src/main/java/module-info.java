/** Keeps the state of a shared limit in Redis. Start at {@link dev.inflight.redis.RedisLimitStore}. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Lettuce has only a stable module name.
module dev.inflight.redis {
    requires static org.jspecify;
    requires transitive dev.inflight;
    requires transitive lettuce.core;

    exports dev.inflight.redis;
}
