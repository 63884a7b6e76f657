package dev.inflight.pushback;

import java.util.Arrays;
import java.util.List;

/**
 * The limiters that are compared. A constant added here joins the benchmark and the tests. A tuned peer has the settings,
 * from a grid search, with the lowest worst-case time on the servers of {@link ServerModel}.
 */
@SuppressWarnings("ImmutableEnumChecker") // The factories hold no state.
public enum Limiter {
    CONFIGURED("known", "SharedLimit, configured", SharedLimitClient::createConfigured),
    RESILIENCE4J_CONFIGURED(
            "resilience4jTold",
            "Resilience4j, configured",
            (scenario, clock) -> FixedPeers.createResilience4j(scenario.getServerConfig(), scenario, clock)),
    BUCKET4J_CONFIGURED(
            "bucket4jTold",
            "Bucket4j, configured",
            (scenario, clock) -> FixedPeers.createBucket4j(scenario.getServerConfig(), scenario, clock)),
    FAILSAFE_CONFIGURED(
            "failsafeTold",
            "Failsafe, configured",
            (scenario, clock) -> FixedPeers.createFailsafe(scenario.getServerConfig(), scenario, clock)),
    ADAPTIVE("adaptive", "SharedLimit.adaptive()", SharedLimitClient::createAdaptive),
    AIMD("aimd", "AIMD, as shipped", NetflixPeers.createAimd()),
    AIMD_TUNED("aimdTuned", "AIMD, tuned", NetflixPeers.createAimd(1000, 0.9, 200, 100)),
    VEGAS("vegas", "windowed Vegas, as shipped", NetflixPeers.createVegas()),
    VEGAS_TUNED("vegasTuned", "windowed Vegas, tuned", NetflixPeers.createVegas(20, 10, 1_000_000, 100)),
    GRADIENT2("gradient2", "Gradient2, as shipped", NetflixPeers.createGradient2()),
    GRADIENT2_TUNED("gradient2Tuned", "Gradient2, tuned", NetflixPeers.createGradient2(1000, 1, 16, 300)),
    RESILIENCE4J(
            "resilience4j",
            "Resilience4j, tuned",
            (scenario, clock) -> FixedPeers.createResilience4j(FixedPeers.getTunedLimits(clock), scenario, clock)),
    BUCKET4J(
            "bucket4j",
            "Bucket4j, tuned",
            (scenario, clock) -> FixedPeers.createBucket4j(FixedPeers.getTunedLimits(clock), scenario, clock)),
    FAILSAFE(
            "failsafe",
            "a fixed pool with Failsafe, tuned",
            (scenario, clock) -> FixedPeers.createFailsafe(FixedPeers.getTunedLimits(clock), scenario, clock));

    private final String id;
    private final String label;
    private final Client.Factory factory;

    Limiter(String id, String label, Client.Factory factory) {
        this.id = id;
        this.label = label;
        this.factory = factory;
    }

    public String getId() {
        return id;
    }

    public String getLabel() {
        return label;
    }

    Client.Factory getFactory() {
        return factory;
    }

    public static List<String> getIds() {
        return Arrays.stream(values()).map(Limiter::getId).toList();
    }

    public static Limiter of(String id) {
        return Arrays.stream(values())
                .filter(limiter -> limiter.id.equals(id))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the limiter must be one of " + getIds() + ": " + id));
    }
}
