package dev.inflight.pushback;

import dev.inflight.pushback.ServerGenerator.GeneratedServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletionException;

/** Compares the limiters that are not configured with a server's limits on generated servers, on the simulated clock. */
public final class GeneratedServerComparison {
    /** The algorithm was tuned on seeds under 1,000. */
    private static final long FIRST_SEED = 10_000;

    private static final int SERVER_COUNT = 100;
    private static final List<Limiter> LIMITERS =
            List.of(Limiter.ADAPTIVE, Limiter.AIMD, Limiter.VEGAS_TUNED, Limiter.GRADIENT2_TUNED, Limiter.FAILSAFE);

    private GeneratedServerComparison() {}

    /** Writes {@code results/generated-servers.tsv}, for the server count in {@code args}, by default 100. */
    public static void main(String[] args) throws IOException {
        int serverCount = args.length == 0 ? SERVER_COUNT : Integer.parseInt(args[0]);
        List<String> lines = new ArrayList<>();
        lines.add("seed\tlimiter\ttimeRatio\tpercentThrottled\tlatencyRatio\tserver");
        for (long seed = FIRST_SEED; seed < FIRST_SEED + serverCount; seed++) {
            GeneratedServer server = ServerGenerator.generate(seed);
            Score configured = Trial.simulate(Limiter.CONFIGURED, server.scenario(), 1);
            for (Limiter limiter : LIMITERS) {
                Score score = simulate(limiter, server.scenario());
                lines.add(String.format(
                        Locale.ROOT,
                        "%d\t%s\t%.3f\t%.2f\t%.2f\t%s",
                        seed,
                        limiter.getLabel(),
                        score.timeOverBest() / configured.timeOverBest(),
                        100 * score.throttledRatio(),
                        score.latencyOverUnloaded(),
                        limiter == Limiter.ADAPTIVE ? server.description() : "-"));
            }
        }
        Files.write(Path.of("results", "generated-servers.tsv"), lines);
    }

    private static Score simulate(Limiter limiter, Scenario scenario) {
        try {
            return Trial.simulate(limiter, scenario, 1);
        } catch (CompletionException _) {
            return new Score(Double.POSITIVE_INFINITY, 1, Double.NaN);
        }
    }
}
