package dev.inflight.correctness;

import dev.inflight.internal.concurrent.Clock;
import dev.inflight.internal.limit.LocalPermitProvider;
import dev.inflight.spi.LimitConfig;
import dev.inflight.spi.LimitStore;
import dev.inflight.spi.PermitGrant;
import dev.inflight.spi.PermitProvider;
import dev.inflight.spi.PermitRequest;
import dev.inflight.spi.ProviderStatus;
import dev.inflight.workload.SimulatedClock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A store on the simulated clock, whose answers take a round trip. */
final class SimulatedStore implements LimitStore {
    private final SimulatedClock clock;
    private final long roundTripMillis;
    int requestCount;

    SimulatedStore(SimulatedClock clock, long roundTripMillis) {
        this.clock = clock;
        this.roundTripMillis = roundTripMillis;
    }

    @Override
    public PermitProvider createProvider(String name, String key, LimitConfig config, Runnable onAvailable) {
        PermitProvider state =
                new LocalPermitProvider(new LimitConfig(config.maxInFlight(), config.rates(), false), new Clock(clock));
        return new PermitProvider() {
            @Override
            @SuppressWarnings("FutureReturnValueIgnored")
            public CompletableFuture<PermitGrant> acquire(PermitRequest request) {
                requestCount++;
                CompletableFuture<PermitGrant> answer = new CompletableFuture<>();
                clock.schedule(
                        () -> answer.complete(state.acquire(request).join()), roundTripMillis, TimeUnit.MILLISECONDS);
                return answer;
            }

            @Override
            public int getReadAhead() {
                return 256;
            }

            @Override
            public void setConfig(LimitConfig changed) {
                state.setConfig(new LimitConfig(changed.maxInFlight(), changed.rates(), false));
            }

            @Override
            public ProviderStatus getStatus() {
                return state.getStatus();
            }

            @Override
            public boolean isEvictable() {
                return state.isEvictable();
            }
        };
    }
}
