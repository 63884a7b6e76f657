package dev.inflight.pushback;

import dev.inflight.Classification;
import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import dev.inflight.workload.Operation;
import java.io.FileNotFoundException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** A pool on a {@link SharedLimit}, as the manual has it. */
record SharedLimitClient(SharedLimit shared, Scenario scenario) implements Client {
    static Client.Factory createFactory(UnaryOperator<SharedLimit.Builder> settings) {
        return (scenario, clock) -> new SharedLimitClient(
                settings.apply(SharedLimit.builder()).timedBy(clock.timer()).build(), scenario);
    }

    static Client createConfigured(Scenario scenario, ScaledClock clock) {
        Capacity capacity = scenario.rules().capacity();
        SharedLimit.Builder builder =
                SharedLimit.builder().inFlight(capacity.getLimitAt(0)).timedBy(clock.timer());
        scenario.rules().quota().ifPresent(quota -> {
            Duration period = Duration.ofNanos(quota.periodNanos());
            if (scenario.inputs().stream().anyMatch(input -> input.weight() != 1)) {
                builder.budget(quota.amount(), period);
            } else {
                builder.rate(quota.amount(), period);
            }
        });
        SharedLimit shared = builder.build();
        capacity.steps()
                .tailMap(0L, false)
                .forEach((from, calls) -> clock.schedule(from - clock.getNanos(), () -> shared.setLimit(calls)));
        scenario.rules()
                .quota()
                .filter(quota -> quota.changedAmount() != quota.amount())
                .ifPresent(quota -> clock.schedule(
                        quota.changeNanos() - clock.getNanos(),
                        () -> shared.setRate(quota.changedAmount(), Duration.ofNanos(quota.periodNanos()))));
        return new SharedLimitClient(shared, scenario);
    }

    @Override
    public CompletableFuture<?> run(List<Integer> inputs, Operation server) {
        return Strategy.pool(shared)
                .retrying(scenario.attemptCount())
                .weighing((Integer input) -> scenario.inputs().get(input).weight())
                .forEachOutcome(inputs, Operations.withClassifier(server, SharedLimitClient::classifyError), _ -> {});
    }

    private static Classification classifyError(Throwable error) {
        return switch (error) {
            case ThrottledException throttle ->
                throttle.delay().map(Classification::throttled).orElseGet(Classification::throttled);
            case FileNotFoundException _ -> Classification.permanent();
            default -> Classification.retryable();
        };
    }
}
