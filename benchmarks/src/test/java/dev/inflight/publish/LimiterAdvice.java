package dev.inflight.publish;

import dev.inflight.page.Block;
import dev.inflight.publish.GeneratedServers.LimiterSummary;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The published page's answer for a server with unknown limits. It follows from the generated servers alone. */
record LimiterAdvice(GeneratedServers servers) {
    static final String TITLE = "Which limiter, if I do not know the limit?";

    private static final double RANKING_QUANTILE = 0.95;

    List<Block> createBlocks() {
        return List.of(
                new Block.Heading(2, TITLE),
                createConclusion(),
                new Block.Paragraph(describeCost() + " If you know the limits, configure them."),
                new Block.Paragraph("Each limiter runs one job on each of "
                        + getOurs().timeRatios().size()
                        + " generated servers, on a simulated clock. Its time per successful input is divided by that"
                        + " of the best fixed limit and rate, which a search finds for each server. Vegas, Gradient2 and"
                        + " the tuned AIMD are from Netflix's concurrency-limits. A tuned limiter has the one setting"
                        + " that did best on other seeds of the same generator, on which we also tuned ours. A limiter"
                        + " can be fast by having many calls rejected, so read the last column too."),
                new Block.Picture(servers.renderChart()),
                new Block.Table(
                        List.of("limiter", "median", "95th percentile", "worst", "servers with at most 10% rejected"),
                        servers.limiters().stream()
                                .map(limiter -> List.of(
                                        limiter.label(),
                                        limiter.formatQuantile(0.5),
                                        limiter.formatQuantile(RANKING_QUANTILE),
                                        limiter.formatQuantile(1),
                                        limiter.formatWithinBound()))
                                .toList()));
    }

    private Block createConclusion() {
        LimiterSummary best = servers.limiters().stream()
                .min(Comparator.comparingDouble(limiter -> limiter.getQuantile(RANKING_QUANTILE)))
                .orElseThrow();
        return best.equals(getOurs())
                ? new Block.Callout(
                        Block.Tone.GOOD,
                        "Use " + best.label() + ". Its time is the lowest at the 95th percentile of servers.")
                : new Block.Callout(
                        Block.Tone.DOUBTFUL,
                        "At the 95th percentile of servers, " + best.label() + " is faster than "
                                + getOurs().label() + ".");
    }

    private String describeCost() {
        LimiterSummary ours = getOurs();
        String fasterPeers = servers.limiters().stream()
                .filter(limiter -> limiter.getQuantile(0.5) < ours.getQuantile(0.5))
                .map(LimiterSummary::label)
                .collect(Collectors.joining("; "));
        return "Against the best fixed setting, %s takes %s as long on the median server and %s at the 95th percentile (worst: %s)."
                        .formatted(
                                ours.label(),
                                ours.formatQuantile(0.5),
                                ours.formatQuantile(RANKING_QUANTILE),
                                ours.formatQuantile(1))
                + (fasterPeers.isEmpty() ? "" : " These have a lower median: " + fasterPeers + ".");
    }

    private LimiterSummary getOurs() {
        return servers.limiters().stream()
                .filter(limiter -> limiter.label().contains("adaptive"))
                .findFirst()
                .orElseThrow();
    }
}
