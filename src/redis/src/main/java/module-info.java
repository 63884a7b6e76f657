/** Keeps the state of a shared limit in Redis. Start at {@link dev.inflight.redis.RedisLimitStore}. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Lettuce has only a stable module name.
module dev.inflight.redis {
    requires static org.jspecify;
    requires transitive dev.inflight;
    requires transitive lettuce.core;
    // Lettuce is an automatic module, so nothing else would resolve the explicit ones that it needs.
    requires io.netty.handler;
    requires io.netty.resolver.dns;
    requires java.naming;
    requires jdk.net;

    exports dev.inflight.redis;
}
