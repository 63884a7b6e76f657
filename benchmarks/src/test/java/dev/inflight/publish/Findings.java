package dev.inflight.publish;

import dev.inflight.bench.KeyedBenchmark;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Scheduling;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.view.NoiseWarning;
import dev.inflight.view.ResultRow;
import dev.inflight.view.Scenario;
import dev.inflight.workload.Distribution;
import dev.inflight.workload.Latency;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The manual's sentences that contain measured numbers. Their wording must hold whatever the numbers are. */
record Findings(PublishedRun run) {
    private static final String HEADLINE_QUERY = "StrategyBenchmark distribution=lognormal limit=20 operations=400";

    /** The contenders that a newcomer is likely to know. */
    private static final List<Contender> HEADLINE_CONTENDERS = List.of(
            Contender.POOL,
            Contender.REACTOR_FLAT_MAP,
            Contender.VIRTUAL_THREADS,
            Contender.REACTOR_FLAT_MAP_SEQUENTIAL,
            Contender.RX_CONCAT_MAP_EAGER,
            Contender.MAP_CONCURRENT,
            Contender.BATCHES);

    List<Block> createHeadline() {
        Scenario scenario = run.selectScenario(HEADLINE_QUERY);
        List<List<String>> lines = HEADLINE_CONTENDERS.stream()
                .filter(contender -> scenario.findRow(contender.getId()).isPresent())
                .map(contender -> List.of(
                        contender.isPeer() ? contender.getLabel() : "inflight's " + contender.getLabel(),
                        contender.getScheduling().getLabel(),
                        getRow(scenario, contender.getId()).formatScore(),
                        formatRatio(scenario, contender.getId(), "pool")))
                .toList();
        Latency latency = Distribution.LOGNORMAL.getLatency();
        return List.of(
                new Block.Table(List.of("way to run the calls", "schedules as", "time", "over the pool's"), lines),
                formatParagraph(
                        "Each job is 400 fake calls at limit 20, with lognormal delays: median %s ms, p99 %s ms.",
                        Numbers.formatInteger(latency.getMillisAt(0.5)),
                        Numbers.formatInteger(latency.getMillisAt(0.99))));
    }

    Block describePeers() {
        Scenario scenario = run.selectScenario(HEADLINE_QUERY);
        List<ResultRow> pools = selectPeers(scenario, Scheduling.POOL);
        List<ResultRow> windows = selectPeers(scenario, Scheduling.WINDOW);
        return formatParagraph(
                "The schedule decides the time, whichever library runs it. On lognormal delays at limit 20, the %d peers"
                        + " that schedule as a pool take %s our pool's time. The ordered operators schedule as a window,"
                        + " and take %s: %s.",
                pools.size(),
                formatRatioRange(scenario, pools),
                formatRatioRange(scenario, windows),
                windows.stream().map(ResultRow::getLabel).sorted().collect(Collectors.joining(", ")));
    }

    Block describeJobSize() {
        String query = "StrategyBenchmark distribution=pareto limit=100 operations=";
        return formatParagraph(
                "The gain grows with the job, because even a pool needs as long as its slowest call. On pareto delays at"
                        + " limit 100, a window takes %s the pool's time for 400 calls, and %s for 4,000.",
                formatRatio(run.selectScenario(query + 400), "window", "pool"),
                formatRatio(run.selectScenario(query + 4000), "window", "pool"));
    }

    Block describeHttp() {
        return formatParagraph(
                "With HttpClient and a loopback server, on lognormal delays, the window takes %s the pool's time.",
                formatRatio(run.selectScenario("HttpBenchmark distribution=lognormal"), "window", "pool"));
    }

    Block describeCostAtHighLimit() {
        Scenario scenario = run.selectScenario("OverheadBenchmark completion=later limit=1000");
        return formatParagraph(
                "Reactor's flatMap scans every slot when a call ends. At limit 1,000 it costs %s per call, and the pool %s.",
                getRow(scenario, "reactorFlatMap").formatScore(),
                getRow(scenario, "pool").formatScore());
    }

    Block describeSingleCallCost() {
        Scenario scenario = run.selectScenario("OverheadBenchmark completion=later limit=20");
        return formatParagraph(
                "SharedLimit.call starts waiters on another thread, and takes %s the time of Spotify's ConcurrencyReducer.",
                getRow(scenario, "call")
                        .getTime()
                        .divideBy(getRow(scenario, "spotifyReducer").getTime())
                        .format("×"));
    }

    Block describeBuffers() {
        Scenario reference = run.selectScenario("StreamingBenchmark buffer=400");
        ResultRow pool = getRow(reference, "pool");
        String ratios = run.selectScenarios("StreamingBenchmark contender=forEachInOrder").stream()
                .sorted(Comparator.comparingDouble(scenario -> scenario.getCountParam("buffer")))
                .map(scenario -> formatRatio(scenario.rows().getFirst(), pool) + " with " + scenario.getParam("buffer"))
                .collect(Collectors.joining(", "));
        return formatParagraph(
                "For %s calls with %s delays at limit %s, Reactor's flatMapSequential takes %s the pool's time. By"
                        + " buffer size, forEachInOrder takes %s.",
                Numbers.formatInteger(reference.getCountParam("operations")),
                reference.getParam("distribution"),
                reference.getParam("limit"),
                formatRatio(reference, "reactorFlatMapSequential", "pool"),
                ratios);
    }

    Block describeKeyedLimit() {
        Scenario sorted = run.selectScenario("KeyedBenchmark keys=sorted");
        Scenario zipf = run.selectScenario("KeyedBenchmark keys=zipf");
        return formatParagraph(
                "On input that is sorted by key, such a pool takes %s the time of perKey, and nested limiters take %s."
                        + " With Zipf-distributed keys, its mean time to a result is %s that of perKey.",
                formatRatio(sorted, "keyLimitInside", "perKey"),
                formatRatio(sorted, "nestedReducers", "perKey"),
                getRow(zipf, "keyLimitInside")
                                .getMetric(KeyedBenchmark.MEAN_TIME_TO_RESULT)
                                .divideBy(getRow(zipf, "perKey").getMetric(KeyedBenchmark.MEAN_TIME_TO_RESULT))
                                .formatValue()
                        + "×");
    }

    /** Includes the run's own warnings, so that a noisy or incomplete run cannot be published as a clean one. */
    List<Block> describeEnvironment() {
        Map<String, String> environment = run.suite().results().getEnvironment();
        Block summary = formatParagraph(
                "It ran on %s from commit %s, on %s cores of %s, with %s and JDK %s.",
                Stream.of("date", "commit", "cores", "cpu", "os", "jdk")
                        .map(environment::get)
                        .toArray());
        return Stream.of(
                        Stream.of(summary),
                        Stream.ofNullable(environment.get("forks-kept"))
                                .map(kept -> formatParagraph("The calibration kept %s forks.", kept)),
                        NoiseWarning.findNote(run.suite().scenarios()).stream(),
                        run.suite().results().describeGaps().stream().<Block>map(Block.Paragraph::new))
                .flatMap(blocks -> blocks)
                .toList();
    }

    private static List<ResultRow> selectPeers(Scenario scenario, Scheduling scheduling) {
        return scenario.rows().stream()
                .filter(row -> row.matchesContender(Contender::isPeer) && row.hasScheduling(scheduling))
                .toList();
    }

    private static String formatRatioRange(Scenario scenario, List<ResultRow> rows) {
        ResultRow pool = getRow(scenario, "pool");
        return formatRatio(rows.getFirst(), pool) + " to " + formatRatio(rows.getLast(), pool);
    }

    private static String formatRatio(Scenario scenario, String contenderId, String referenceId) {
        return formatRatio(getRow(scenario, contenderId), getRow(scenario, referenceId));
    }

    private static String formatRatio(ResultRow row, ResultRow reference) {
        return row.getTime().divideBy(reference.getTime()).formatValue() + "×";
    }

    private static ResultRow getRow(Scenario scenario, String contenderId) {
        return scenario.findRow(contenderId)
                .orElseThrow(() ->
                        new NoSuchElementException(contenderId + " did not run with " + scenario.formatConditions()));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static Block formatParagraph(String format, Object... values) {
        return new Block.Paragraph(format.formatted(values));
    }
}
