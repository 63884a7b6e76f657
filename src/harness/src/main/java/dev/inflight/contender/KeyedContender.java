package dev.inflight.contender;

import dev.inflight.Strategy;
import dev.inflight.workload.FakeOperation;
import dev.inflight.workload.Identified;
import dev.inflight.workload.KeyedInputs;
import dev.inflight.workload.SimulatedClock;
import java.util.function.Function;
import reactor.util.concurrent.Queues;

/** The contenders that enforce both a total limit and a per-key limit. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum KeyedContender implements Identified {
    PER_KEY(
            "pool with perKey",
            settings -> Strategy.pool(settings.limit()).perKey(settings.keyOf(), settings.perKey())::map),
    KEY_LIMIT_INSIDE("pool with a limit per key inside it", KeyedPeers::openKeyLimitInside),
    NESTED_REDUCERS("nested Spotify reducers", KeyedPeers::openNestedReducers),
    NESTED_SEMAPHORES("nested semaphores on virtual threads", KeyedPeers::openNestedSemaphores, true),
    /**
     * With Reactor's default prefetch. A group ends only when the input does, so with more keys than the outer
     * {@code flatMap} takes, the other groups' inputs fill the prefetch and nothing more is read.
     */
    REACTOR_GROUP_BY(
            "Reactor groupBy with flatMap", settings -> KeyedPeers.openGroupBy(settings, Queues.SMALL_BUFFER_SIZE)),
    /** Reading all input at once ends every group, so it cannot hang. */
    REACTOR_GROUP_BY_UNBOUNDED(
            "Reactor groupBy, holding all input", settings -> KeyedPeers.openGroupBy(settings, Integer.MAX_VALUE));

    private final String label;
    private final Function<KeyedSettings, Runner> adapter;
    private final boolean needsThreads;

    KeyedContender(String label, Function<KeyedSettings, Runner> adapter) {
        this(label, adapter, false);
    }

    KeyedContender(String label, Function<KeyedSettings, Runner> adapter, boolean needsThreads) {
        this.label = label;
        this.adapter = adapter;
        this.needsThreads = needsThreads;
    }

    @Override
    public String getLabel() {
        return label;
    }

    public Runner open(KeyedSettings settings) {
        return adapter.apply(settings);
    }

    /** Detects a hang on the simulated clock, where it is deterministic. A contender that blocks threads is not run. */
    public boolean hangsOn(KeyedInputs inputs, int limit, int perKey) {
        SimulatedClock clock = new SimulatedClock();
        FakeOperation operation = new FakeOperation(clock, inputs.delays()::getNanos);
        try (Runner runner = open(new KeyedSettings(limit, perKey, inputs::getKey))) {
            return !needsThreads
                    && !clock.tryRunUntilDone(runner.run(inputs.delays().getInputs(), operation));
        } catch (Exception e) {
            throw new IllegalStateException(label + " failed on the simulated clock", e);
        }
    }
}
