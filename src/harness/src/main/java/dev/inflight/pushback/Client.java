package dev.inflight.pushback;

import dev.inflight.workload.Operation;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A limiter, set up for one scenario. */
interface Client {
    CompletableFuture<?> run(List<Integer> inputs, Operation server);

    interface Factory {
        /** Only a limiter that is configured with the server's limits may read the scenario's rules. */
        Client open(Scenario scenario, ScaledClock clock);
    }
}
