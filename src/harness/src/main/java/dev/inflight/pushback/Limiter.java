package dev.inflight.pushback;

import dev.inflight.SharedLimit;
import dev.inflight.workload.Identified;

/**
 * The limiters that are compared. A constant added here joins the benchmark and the tests. A tuned peer has the settings
 * that {@code PeerTuning} found on the generated servers that the adaptive limit was tuned on.
 */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum Limiter implements Identified {
    CONFIGURED("known", "SharedLimit, configured", SharedLimitClient::createConfigured),
    RESILIENCE4J_CONFIGURED("resilience4jTold", "Resilience4j, configured", FixedPeer::createResilience4j),
    BUCKET4J_CONFIGURED("bucket4jTold", "Bucket4j, configured", FixedPeer::createBucket4j),
    FAILSAFE_CONFIGURED("failsafeTold", "Failsafe, configured", FixedPeer::createFailsafe),
    ADAPTIVE("adaptive", "SharedLimit.adaptive()", SharedLimitClient.createFactory(SharedLimit.Builder::adaptive)),
    PLAIN_AIMD("plainAimd", "plain AIMD", AdaptivePeers.createPlainAimd()),
    AIMD("aimd", "AIMD, as shipped", AdaptivePeers.createAimd()),
    AIMD_TUNED("aimdTuned", "AIMD, tuned", AdaptivePeers.createAimd(50, 1000, 0.7, 100, false)),
    VEGAS("vegas", "windowed Vegas, as shipped", AdaptivePeers.createVegas()),
    VEGAS_TUNED("vegasTuned", "Vegas, tuned", AdaptivePeers.createVegas(50, 10, 300, 0, false)),
    GRADIENT2("gradient2", "Gradient2, as shipped", AdaptivePeers.createGradient2()),
    GRADIENT2_TUNED("gradient2Tuned", "Gradient2, tuned", AdaptivePeers.createGradient2(50, 50, 1, 16, 1000)),
    FIXED_TUNED("fixedTuned", "a fixed limit, tuned", SharedLimitClient.createFactory(limit -> limit.inFlight(64)));

    private final String id;
    private final String label;
    private final Client.Factory factory;

    Limiter(String id, String label, Client.Factory factory) {
        this.id = id;
        this.label = label;
        this.factory = factory;
    }

    @Override
    public String getId() {
        return id;
    }

    @Override
    public String getLabel() {
        return label;
    }

    Client.Factory getFactory() {
        return factory;
    }
}
