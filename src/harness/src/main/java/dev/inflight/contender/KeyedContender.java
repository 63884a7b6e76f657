package dev.inflight.contender;

import dev.inflight.Strategy;
import dev.inflight.workload.Identified;
import java.util.function.Function;

/** The contenders that enforce both a total limit and a per-key limit. */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum KeyedContender implements Identified {
    PER_KEY(
            "pool with perKey",
            settings -> Strategy.pool(settings.limit()).perKey(settings.keyOf(), settings.perKey())::map),
    KEY_LIMIT_INSIDE("pool with a limit per key inside it", KeyedPeers::openKeyLimitInside),
    NESTED_REDUCERS("nested Spotify reducers", KeyedPeers::openNestedReducers),
    NESTED_SEMAPHORES("nested semaphores on virtual threads", KeyedPeers::openNestedSemaphores, true),
    REACTOR_GROUP_BY("Reactor groupBy with flatMap", KeyedPeers::openReactorGroupBy),
    REACTOR_GROUP_BY_UNBOUNDED("Reactor groupBy, holding all input", KeyedPeers::openReactorGroupByUnbounded);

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

    /** Whether it blocks threads, and so cannot run on the simulated clock. */
    public boolean needsThreads() {
        return needsThreads;
    }

    public Runner open(KeyedSettings settings) {
        return adapter.apply(settings);
    }
}
