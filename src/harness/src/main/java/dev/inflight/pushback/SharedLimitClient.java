package dev.inflight.pushback;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.workload.Operation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A pool on a {@link SharedLimit}, as the manual has it. */
record SharedLimitClient(SharedLimit shared, Scenario scenario) implements Client {
    static Client createAdaptive(Scenario scenario, ScaledClock clock) {
        return new SharedLimitClient(
                SharedLimit.builder().adaptive().timedBy(clock.getTimer()).build(), scenario);
    }

    static Client createConfigured(Scenario scenario, ScaledClock clock) {
        Capacity capacity = scenario.getServerConfig().capacity();
        SharedLimit.Builder builder =
                SharedLimit.builder().inFlight(capacity.getLimitAt(0)).timedBy(clock.getTimer());
        scenario.getServerConfig().quota().ifPresent(quota -> {
            Duration period = Duration.ofNanos(quota.periodNanos());
            if (scenario.isWeighted()) {
                builder.budget(quota.amount(), period);
            } else {
                builder.rate(quota.amount(), period);
            }
        });
        SharedLimit shared = builder.build();
        capacity.steps()
                .tailMap(0L, false)
                .forEach((from, calls) -> clock.schedule(from - clock.getNanos(), () -> shared.setLimit(calls)));
        scenario.getServerConfig()
                .quota()
                .filter(quota -> quota.changedAmount() != quota.amount())
                .ifPresent(quota -> clock.schedule(
                        quota.changeNanos() - clock.getNanos(),
                        () -> shared.setRate(quota.changedAmount(), Duration.ofNanos(quota.periodNanos()))));
        return new SharedLimitClient(shared, scenario);
    }

    @Override
    public CompletableFuture<List<Integer>> run(List<Integer> inputs, Operation server) {
        return Strategy.pool(shared)
                .retrying(Scenario.ATTEMPTS)
                .weighing((Integer input) -> scenario.getWeight(input))
                .map(inputs, server);
    }
}
