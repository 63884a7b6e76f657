package dev.inflight;

import static dev.inflight.testing.ManualOperation.createInputs;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The caller's scoped values, on real threads. */
class ScopedValuesTest {
    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
    private static final ScopedValue<String> UNBOUND = ScopedValue.newInstance();

    private final Queue<String> observed = new ConcurrentLinkedQueue<>();

    @ParameterizedTest
    @CsvSource({"false,plain", "true,plain", "false,shared", "true,shared", "false,executor", "true,retrying"})
    void theyAreBoundInAllUserCode(boolean blocking, String option) {
        Strategy base = switch (option) {
            case "shared" ->
                Strategy.pool(SharedLimit.builder()
                        .inFlight(5)
                        .rate(5000, ofSeconds(1))
                        .build());
            case "executor" -> Strategy.pool(5).startingOn(Thread::startVirtualThread);
            case "retrying" ->
                Strategy.pool(5).withRetryPolicy(RetryPolicy.ofAttempts(2).withBackoff(ofMillis(1), ofMillis(1)));
            default -> Strategy.pool(5);
        };
        Set<Integer> attempted = ConcurrentHashMap.newKeySet();
        Function<Integer, Integer> work = input -> {
            observed.add(TENANT.orElse("unbound"));
            if (option.equals("retrying") && attempted.add(input) && input % 10 == 0) {
                throw new IllegalStateException();
            }
            return input;
        };
        Function<Integer, CompletableFuture<Integer>> operation = blocking
                ? Blocking.of(work::apply)
                : input ->
                        new CompletableFuture<Integer>().completeOnTimeout(work.apply(input), 1, TimeUnit.MILLISECONDS);
        Iterable<Integer> inputs = () -> createInputs(50).stream()
                .peek(_ -> observed.add(TENANT.orElse("unbound")))
                .iterator();
        Strategy strategy = base.withScopedValues(TENANT, UNBOUND);

        ScopedValue.where(TENANT, "a")
                .call(() -> strategy.forEachOutcome(inputs, operation, _ -> observed.add(TENANT.orElse("unbound"))))
                .join();

        assertThat(observed).hasSizeGreaterThanOrEqualTo(150).containsOnly("a");
    }

    @Test
    void jobsOnOneLimitEachSeeTheirOwn() {
        Strategy strategy = Strategy.pool(SharedLimit.of(2)).withScopedValues(TENANT);
        Function<Integer, CompletableFuture<String>> getTenant = Blocking.of(_ -> TENANT.get());

        var first = ScopedValue.where(TENANT, "a").call(() -> strategy.map(createInputs(50), getTenant));
        var second = ScopedValue.where(TENANT, "b").call(() -> strategy.map(createInputs(50), getTenant));

        assertThat(first.join()).containsOnly("a");
        assertThat(second.join()).containsOnly("b");
    }
}
