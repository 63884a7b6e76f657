/** One limit for several processes, kept in Redis. Start at {@link dev.inflight.redis.RedisLimitStore}. */
@NullMarked
package dev.inflight.redis;

import org.jspecify.annotations.NullMarked;
