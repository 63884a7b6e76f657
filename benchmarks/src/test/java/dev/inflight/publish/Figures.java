package dev.inflight.publish;

import dev.inflight.bench.PushbackBenchmark;
import dev.inflight.contender.Contender;
import dev.inflight.page.Block;
import dev.inflight.planner.TimelineView;
import dev.inflight.simulation.Timeline;
import dev.inflight.view.HtmlReport;
import dev.inflight.view.PoolRatioTable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The manual's named figures, and the generated files in {@code resultsDirectory}. */
record Figures(Path resultsDirectory, PublishedRun run) {
    /** Any other name is that of a TSV file in {@code resultsDirectory}. */
    List<Block> createBlocks(String name) {
        Findings findings = new Findings(run);
        return switch (name) {
            case "headline" -> findings.createHeadline();
            case "pool-ratios" -> List.of(createRatioTable(PoolRatioTable.LIMITED_STRATEGIES));
            case "hedging-ratios" -> List.of(createRatioTable(PoolRatioTable.STRATEGIES_WITH_PREREQUISITES));
            case "peers" -> List.of(findings.describePeers());
            case "job-size" -> List.of(findings.describeJobSize());
            case "http" -> List.of(findings.describeHttp());
            case "high-limit-cost" -> List.of(findings.describeCostAtHighLimit());
            case "single-call-cost" -> List.of(findings.describeSingleCallCost());
            case "buffer" -> List.of(findings.describeBuffers());
            case "keyed" -> List.of(findings.describeKeyedLimit());
            case "generated-servers" -> List.of(readGeneratedServers().describeAdaptiveLimit());
            case "environment" -> findings.describeEnvironment();
            case "losses" -> LossTable.createBlocks(run.suite().scenarios());
            default -> List.of(TsvFile.readTable(resultsDirectory.resolve(name + ".tsv")));
        };
    }

    Map<Path, Supplier<String>> getFileRenderers() {
        return Map.of(
                resultsDirectory.resolve("jdk25.html"),
                () -> HtmlReport.renderWith(
                        run.suite().results(),
                        Map.of(
                                PushbackBenchmark.class.getSimpleName(),
                                new LimiterAdvice(readGeneratedServers()).createBlocks())),
                resultsDirectory.resolve("timeline.svg"),
                () -> DocumentationGenerator.runCommand("timeline --format svg"),
                resultsDirectory.resolve("three-ways.svg"),
                Figures::renderThreeStrategies,
                resultsDirectory.resolve("generated-servers.svg"),
                () -> readGeneratedServers().renderChart());
    }

    private GeneratedServers readGeneratedServers() {
        return GeneratedServers.of(TsvFile.readTable(resultsDirectory.resolve("generated-servers.tsv")));
    }

    private Block createRatioTable(List<Contender> contenders) {
        return PoolRatioTable.createTable(run.selectScenarios("StrategyBenchmark"), contenders);
    }

    private static String renderThreeStrategies() {
        List<Timeline> timelines = Stream.of(Contender.POOL, Contender.WINDOW, Contender.BATCHES)
                .map(strategy -> Timeline.of(strategy, Timeline.REFERENCE, Timeline.REFERENCE_LIMIT, Duration.ZERO))
                .toList();
        return new TimelineView(timelines, Timeline.REFERENCE_LIMIT).toSvg();
    }
}
