package dev.inflight.pushback;

import dev.inflight.pushback.ServerGenerator.GeneratedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/**
 * Compares the limiters that are not configured with a server's limits on generated servers, on the simulated clock.
 * {@code benchmarks/publish} runs it.
 */
public final class GeneratedServerComparison {
    /** The adaptive limit and the peers were tuned on seeds under 2,000. */
    private static final long FIRST_SEED = 10_000;

    private static final int SERVER_COUNT = 500;
    private static final List<Limiter> LIMITERS = List.of(
            Limiter.ADAPTIVE,
            Limiter.PLAIN_AIMD,
            Limiter.AIMD_TUNED,
            Limiter.VEGAS_TUNED,
            Limiter.GRADIENT2_TUNED,
            Limiter.FIXED_TUNED);

    private GeneratedServerComparison() {}

    /** Writes {@code results/generated-servers.tsv}. */
    public static void main(String[] args) throws IOException {
        List<String> lines = new ArrayList<>();
        lines.add("seed\tlimiter\ttimeRatio\tpercentThrottled\tlatencyRatio\tpercentLost\tserver");
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SERVER_COUNT; seed++) {
            GeneratedServer server = ServerGenerator.generate(seed);
            long bestNanos = findBestFixedNanos(server.scenario());
            for (Limiter limiter : LIMITERS) {
                Score score = Trial.simulate(limiter, server.scenario(), 1);
                lines.add(String.format(
                        Locale.ROOT,
                        "%d\t%s\t%.3f\t%.2f\t%.2f\t%.2f\t%s",
                        seed,
                        limiter.getLabel(),
                        score.getTimeOver(bestNanos),
                        100 * score.throttledRatio(),
                        score.latencyOverUnloaded(),
                        100 * score.lostRatio(),
                        limiter == Limiter.ADAPTIVE ? server.description() : "-"));
            }
        }
        Files.write(Path.of("results", "generated-servers.tsv"), lines);
    }

    /**
     * Returns the time of the best fixed setting, however many of its calls are rejected. It tries multiples of the server's
     * concurrency limit under the server's quota, and then other rates, and none, with the best of those.
     */
    public static long findBestFixedNanos(Scenario scenario) {
        int capacity = scenario.rules().capacity().getLimitAt(0);
        int[] limits = capacity == Integer.MAX_VALUE
                ? new int[] {4, 16, 64, 256, 1024}
                : DoubleStream.of(0.35, 0.6, 0.8, 1, 1.4, 2, 4)
                        .mapToInt(factor -> (int) Math.ceil(factor * capacity))
                        .toArray();
        double bestNanos = Double.POSITIVE_INFINITY;
        int bestLimit = 1;
        for (int limit : limits) {
            double nanos = simulateFixed(scenario, limit, 1);
            bestLimit = nanos < bestNanos ? limit : bestLimit;
            bestNanos = Math.min(bestNanos, nanos);
        }
        for (double rateFactor : new double[] {0.4, 0.7, 0.9, 1.5, 1000}) {
            bestNanos = Math.min(bestNanos, simulateFixed(scenario, bestLimit, rateFactor));
        }
        return Math.round(bestNanos);
    }

    private static double simulateFixed(Scenario scenario, int limit, double rateFactor) {
        Client.Factory client = SharedLimitClient.createFactory(builder -> {
            Quota quota = scenario.rules().quota().orElse(null);
            if (quota != null) {
                long amount = (long) Math.ceil(rateFactor * quota.amount());
                builder.rate(
                        amount, Duration.ofNanos(quota.periodNanos()), (long) Math.ceil(rateFactor * quota.burst()));
            }
            return builder.inFlight(limit);
        });
        return Trial.simulate(client, scenario, 1).getTimeOver(1);
    }
}
