package dev.inflight.pushback;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Finds the settings of the tuned peers in {@link Limiter} by a random search with successive halving. It minimizes the loss
 * that the adaptive limit's constants were searched with, on seeds from the same range.
 */
public final class PeerTuning {
    private static final int CANDIDATE_COUNT = 32;
    private static final int FIRST_ROUND_SERVER_COUNT = 12;

    private final SplittableRandom random = new SplittableRandom(1);
    private final List<Object> drawnValues = new ArrayList<>();

    private record Candidate(String settings, Client.Factory factory, double loss) {}

    private PeerTuning() {}

    public static void main(String[] args) {
        tune(
                "AIMD",
                draws -> AdaptivePeers.createAimd(
                        draws.pick(10, 20, 50),
                        draws.pick(50, 200, 1000),
                        draws.pick(0.5, 0.7, 0.9, 0.97),
                        draws.pick(0, 0, 100, 1000),
                        draws.pick(false, true)));
        tune(
                "Vegas",
                draws -> AdaptivePeers.createVegas(
                        draws.pick(10, 20, 50),
                        draws.pick(1, 3, 10, 30),
                        draws.pick(30, 300, 1_000_000),
                        draws.pick(0, 100, 1000),
                        draws.pick(false, true)));
        tune(
                "Gradient2",
                draws -> AdaptivePeers.createGradient2(
                        draws.pick(10, 20, 50),
                        draws.pick(50, 200, 1000),
                        draws.pick(1.0, 1.5, 2.0),
                        draws.pick(1, 4, 16),
                        draws.pick(0, 100, 1000)));
        tune("fixed", draws -> {
            int limit = draws.pick(8, 12, 16, 24, 32, 48, 64, 96, 128);
            return SharedLimitClient.createFactory(builder -> builder.inFlight(limit));
        });
    }

    private static void tune(String name, Function<PeerTuning, Client.Factory> drawFactory) {
        PeerTuning draws = new PeerTuning();
        Map<String, Candidate> distinct = new LinkedHashMap<>();
        for (int index = 0; index < CANDIDATE_COUNT; index++) {
            draws.drawnValues.clear();
            Client.Factory factory = drawFactory.apply(draws);
            distinct.put(draws.drawnValues.toString(), new Candidate(draws.drawnValues.toString(), factory, 0));
        }
        List<Candidate> candidates = List.copyOf(distinct.values());
        for (int serverCount = FIRST_ROUND_SERVER_COUNT; candidates.size() > 1; serverCount *= 2) {
            List<Scenario> scenarios = LongStream.range(serverCount, 2L * serverCount)
                    .mapToObj(seed -> ServerGenerator.generate(seed).scenario())
                    .toList();
            candidates = candidates.stream()
                    .map(candidate -> new Candidate(
                            candidate.settings(),
                            candidate.factory(),
                            candidate.loss()
                                    + scenarios.stream()
                                            .mapToDouble(scenario ->
                                                    computeLoss(Trial.simulate(candidate.factory(), scenario, 1)))
                                            .sum()))
                    .sorted(Comparator.comparingDouble(Candidate::loss))
                    .limit(Math.ceilDiv(candidates.size(), 2))
                    .toList();
        }
        System.out.println(name + " " + candidates.getFirst().settings());
    }

    /** The logarithm of the time, plus penalties for rejected calls, lost inputs and latency. */
    private static double computeLoss(Score score) {
        return Math.log(score.getTimeOver(1))
                + 1.5 * score.throttledRatio()
                + 7 * Math.clamp(score.throttledRatio() - 0.06, 0, 0.07)
                + 2 * Math.min(0.2, score.lostRatio())
                + 0.05 * Math.log(Math.max(2, score.latencyOverUnloaded()));
    }

    @SafeVarargs
    private <T> T pick(T... values) {
        T value = values[random.nextInt(values.length)];
        drawnValues.add(value);
        return value;
    }
}
