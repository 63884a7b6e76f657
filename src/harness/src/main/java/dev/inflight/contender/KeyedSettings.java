package dev.inflight.contender;

import java.util.function.Function;

/**
 * The settings of every {@link KeyedContender}.
 *
 * @param limit the maximum number of calls in flight across all keys
 */
public record KeyedSettings(int limit, int perKey, Function<Integer, Integer> keyOf) {}
