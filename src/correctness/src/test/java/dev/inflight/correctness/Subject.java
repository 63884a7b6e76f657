package dev.inflight.correctness;

import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.StrategyFor;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Settings;
import dev.inflight.workload.Delays;
import dev.inflight.workload.SimulatedClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** A strategy under test, and the contender whose declared behaviour it must have. */
record Subject(String name, Contender contender, IntFunction<StrategyFor<? super Integer>> factory) {
    static final int MAX_INPUT_COUNT = 1_000_000;

    /** Equal estimates keep longest first in input order. */
    private static final Delays EQUAL_DELAYS = Delays.ofMillis(new double[MAX_INPUT_COUNT]);

    /** Every strategy in the registry, and the pool on a shared limit. */
    static List<Subject> listAll() {
        List<Subject> subjects = new ArrayList<>();
        for (Contender contender : Contender.listStrategies()) {
            if (contender.keepsResults()) {
                subjects.add(new Subject(
                        contender.getId(), contender, limit -> contender.createStrategy(createSettings(limit))));
            }
        }
        subjects.add(
                new Subject("pool on a shared limit", Contender.POOL, limit -> Strategy.pool(SharedLimit.of(limit))));
        return subjects;
    }

    /** The hedging timer never fires with these settings; {@link HedgingTest} fires it. */
    static Settings createSettings(int limit) {
        return new Settings(limit, new SimulatedClock(), Duration.ofSeconds(1), EQUAL_DELAYS);
    }

    StrategyFor<? super Integer> createStrategy(int limit) {
        return factory.apply(limit);
    }

    int getExpectedPeak(int limit, int inputCount) {
        return Math.min(inputCount, contender.getMaxInFlight(limit));
    }

    @Override
    public String toString() {
        return name;
    }
}
