package dev.inflight.correctness;

import dev.inflight.Strategy;

/** What stands for the server in a job. */
enum LimitKind {
    PLAIN,
    SHARED,
    /** Adaptive, with the limit as its ceiling. */
    ADAPTIVE;

    Strategy createPool(ScriptedServer server, int limit) {
        return switch (this) {
            case PLAIN -> Strategy.pool(limit).timedBy(server.clock);
            case SHARED ->
                Strategy.pool(server.createLimitBuilder().inFlight(limit).build());
            case ADAPTIVE ->
                Strategy.pool(
                        server.createLimitBuilder().adaptive().inFlight(limit).build());
        };
    }
}
