package dev.inflight.view;

import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Prerequisite;
import dev.inflight.contender.Scheduling;
import dev.inflight.page.Block;
import dev.inflight.page.Numbers;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.SecondaryMetric;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.openjdk.jmh.results.AggregationPolicy;

/** A scenario's ranked rows, with the columns that its benchmark's descriptor declares. */
public final class ScenarioTable {
    private static final String HAS_PREREQUISITE = "These need more than a limit.";
    private static final String EXCEEDS_LIMIT = "These exceed the limit.";
    private static final String UNKNOWN_CONTENDER = "This release does not know these.";
    private static final List<String> GROUP_TITLES = Stream.concat(
                    Arrays.stream(Scheduling.values()).map(Scheduling::getDescription),
                    Stream.of(HAS_PREREQUISITE, EXCEEDS_LIMIT, UNKNOWN_CONTENDER))
            .toList();

    private record Column(Block.Column header, Function<ResultRow, String> formatCell) {
        Column(String heading, String phrase, Function<ResultRow, String> formatCell) {
            this(new Block.Column(heading, phrase), formatCell);
        }
    }

    private final Scenario scenario;
    private final BenchmarkDescriptor descriptor;
    private final List<Column> columns;

    public ScenarioTable(Scenario scenario) {
        this.scenario = scenario;
        descriptor = scenario.descriptor();
        columns = createColumns();
    }

    /** Returns one table for scenarios of the same benchmark, with a title row above each. */
    public static Block.Table joinScenarios(List<Scenario> scenarios) {
        List<List<String>> lines = new ArrayList<>();
        for (Scenario scenario : scenarios) {
            lines.add(List.of(scenario.formatConditions()));
            lines.addAll(new ScenarioTable(scenario).toTable().rows());
        }
        return new Block.Table(new ScenarioTable(scenarios.getFirst()).toTable().header(), lines);
    }

    public Block.Table toTable() {
        return new Block.Table(
                columns.stream().map(column -> column.header().heading()).toList(),
                scenario.rows().stream().map(this::formatCells).toList());
    }

    /** Strategies and peers are grouped by their scheduling, which determines their time. */
    Block.Bars toBars() {
        List<Block.Bar> bars = scenario.rows().stream()
                .sorted(Comparator.comparingInt((ResultRow row) -> GROUP_TITLES.indexOf(getGroupTitle(row)))
                        .thenComparing(row -> scenario.isStrategyRanking() && row.matchesContender(Contender::isPeer)))
                .map(row -> new Block.Bar(
                        formatCells(row),
                        row.getScore(),
                        row.getScore() * row.getRelativeMargin(),
                        descriptor.isRecommended(row.getContenderId()),
                        getGroupTitle(row),
                        row.benchmarkCase()
                                .findContender()
                                .flatMap(BehaviourTable::findAnchor)
                                .orElse("")))
                .toList();
        return new Block.Bars(
                columns.stream().map(Column::header).toList(),
                bars,
                scenario.isStrategyRanking() ? scenario.getIdealMillis() : Double.NaN,
                "Bold marks what inflight recommends, which need not be the fastest.",
                descriptor.findThroughputUnit().isPresent());
    }

    /** Returns an empty string if the row does not have the metric. */
    private static String formatMetric(ResultRow row, SecondaryMetric metric) {
        Estimate estimate = row.getMetric(metric);
        if (metric.policy() == AggregationPolicy.MAX) {
            return new Estimate(estimate.value(), 0).formatAmount();
        }
        return metric.isRatio() ? estimate.formatValue() : estimate.formatAmount();
    }

    private List<String> formatCells(ResultRow row) {
        return columns.stream().map(column -> column.formatCell().apply(row)).toList();
    }

    private String getGroupTitle(ResultRow row) {
        if (!scenario.isStrategyRanking()) {
            return "";
        } else if (!row.respectsLimit()) {
            return EXCEEDS_LIMIT;
        } else if (row.matchesContender(Contender::hasPrerequisite)) {
            return HAS_PREREQUISITE;
        }
        return row.benchmarkCase()
                .findContender()
                .map(contender -> contender.getScheduling().getDescription())
                .orElse(UNKNOWN_CONTENDER);
    }

    private List<Column> createColumns() {
        List<Column> created = new ArrayList<>();
        created.add(new Column("contender", "{}", this::formatLabel));
        created.add(new Column(getScoreHeading(), "{}", ResultRow::formatScore));
        created.add(new Column("±", "± {}", row -> row.getTime().formatRelativeMargin()));
        descriptor
                .findReferenceId()
                .ifPresent(id -> created.add(
                        new Column("time over " + id, "{} times the time of " + id, row -> formatRatio(row, id))));
        for (SecondaryMetric metric : descriptor.getMetrics()) {
            created.add(new Column(metric.heading(), metric.phrase(), row -> formatMetric(row, metric)));
        }
        created.add(new Column("bytes", "{} B allocated", ResultRow::formatAllocatedBytes));
        created.add(new Column("", "{}", ScenarioTable::formatCaveats));
        return created;
    }

    private String getScoreHeading() {
        if (descriptor.findThroughputUnit().isPresent()) {
            return "throughput";
        }
        return descriptor.isPerOperation() ? "time per call" : "time";
    }

    /** Two benchmark classes may have run the same contender. */
    private String formatLabel(ResultRow row) {
        return scenario.findRow(row.getContenderId()).orElseThrow().equals(row)
                ? row.getLabel()
                : row.getLabel() + " in " + row.getDescriptor().getClassName();
    }

    private String formatRatio(ResultRow row, String otherId) {
        return scenario.findRow(otherId)
                .filter(other -> !other.equals(row))
                .map(other -> row.getTime().divideBy(other.getTime()).format(""))
                .orElse("");
    }

    private static String formatCaveats(ResultRow row) {
        Optional<Contender> contender = row.benchmarkCase().findContender();
        double extraCallRatio = row.matchesContender(Contender::repeatsCalls)
                ? row.getMetric(TimedJob.CALLS).value() / row.getCountParam("operations") - 1
                : Double.NaN;
        return Stream.of(
                        row.exceededLimit() ? "breaks the limit" : "",
                        contender
                                .flatMap(Contender::findPrerequisite)
                                .map(Prerequisite::getLabel)
                                .orElse(""),
                        Double.isFinite(extraCallRatio) ? Numbers.formatPercent(extraCallRatio) + " more calls" : "",
                        row.matchesContender(known -> !known.keepsResults()) ? "keeps no results" : "")
                .filter(caveat -> !caveat.isEmpty())
                .collect(Collectors.joining("; "));
    }
}
