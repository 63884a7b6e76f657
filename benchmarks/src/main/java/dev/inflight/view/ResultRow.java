package dev.inflight.view;

import dev.inflight.bench.TimedJob;
import dev.inflight.contender.Contender;
import dev.inflight.contender.Scheduling;
import dev.inflight.page.Numbers;
import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.Key;
import dev.inflight.result.Row;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.BenchmarkRegistry;
import dev.inflight.suite.SecondaryMetric;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A measured row of one of this suite's benchmarks. */
public record ResultRow(Row row, BenchmarkCase benchmarkCase) {
    /** The parameters that end a title, in order. */
    private static final List<String> TRAILING_PARAMETERS = List.of("distribution", "operations", "limit");

    private static final Estimate NOT_RECORDED = new Estimate(Double.NaN, Double.NaN);

    /** Returns empty for a row of another suite, and for one that has a defect. */
    static Optional<ResultRow> of(Row row) {
        Key key = row.key();
        return BenchmarkRegistry.findDescriptor(key.getClassName())
                .filter(_ -> row.defect() == null)
                .map(descriptor -> new ResultRow(row, new BenchmarkCase(descriptor, key.benchmark(), key.params())));
    }

    public BenchmarkDescriptor getDescriptor() {
        return benchmarkCase.descriptor();
    }

    public String getContenderId() {
        return benchmarkCase.getContenderId();
    }

    public String getLabel() {
        return benchmarkCase.getLabel();
    }

    public boolean matchesContender(Predicate<Contender> filter) {
        return benchmarkCase.findContender().filter(filter).isPresent();
    }

    public boolean hasScheduling(Scheduling scheduling) {
        return matchesContender(contender -> contender.getScheduling() == scheduling);
    }

    /** Returns an empty string if the row has no such parameter. */
    public String getParam(String name) {
        return HomeDirectoryRedactor.redact(benchmarkCase.params().getOrDefault(name, ""));
    }

    /** Returns NaN unless the parameter is a positive integer. */
    public double getCountParam(String name) {
        return getParam(name).matches("[1-9]\\d{0,9}") ? Double.parseDouble(getParam(name)) : Double.NaN;
    }

    /** Formats the parameters that pass {@code filter}, other than the contender, and any unusual JMH settings. */
    public String formatConditions(Predicate<String> filter) {
        Stream<String> params = benchmarkCase.params().keySet().stream()
                .filter(name -> !name.equals(BenchmarkCase.CONTENDER) && filter.test(name))
                .sorted(Comparator.comparingInt(TRAILING_PARAMETERS::indexOf))
                .map(this::formatParam);
        return Stream.concat(benchmarkCase.findScenarioMethod().stream(), params)
                        .collect(Collectors.joining(", "))
                + formatJmhSettings();
    }

    String formatJmhSettings() {
        return (row.key().mode().equals("avgt") ? "" : ", mode " + row.key().mode())
                + (row.key().threads() == 1 ? "" : ", " + row.key().threads() + " threads");
    }

    public double getNanos() {
        return row.primary().getNanosPerOp();
    }

    /** Returns the wall time in nanoseconds. */
    public Estimate getTime() {
        return new Estimate(getNanos(), getNanos() * getRelativeMargin());
    }

    /** Returns NaN with one fork. */
    public double getRelativeMargin() {
        return Estimate.of(row.primary()).getRelativeMargin();
    }

    /** Returns the score in the unit of the benchmark's tables. */
    public double getScore() {
        if (getDescriptor().findThroughputUnit().isPresent()) {
            return 1e9 / getNanos();
        }
        return getDescriptor().isPerOperation() ? getNanos() : getNanos() / 1e6;
    }

    public String getScoreUnit() {
        return getDescriptor().findThroughputUnit().orElse(getDescriptor().isPerOperation() ? "ns" : "ms");
    }

    public String formatScore() {
        return new Estimate(getScore(), getScore() * getRelativeMargin()).formatValue() + " " + getScoreUnit();
    }

    /** Returns a value of NaN if the run did not record {@code metric}. */
    public Estimate getMetric(SecondaryMetric metric) {
        return row.findMetric(metric.name()).map(Estimate::of).orElse(NOT_RECORDED);
    }

    /** Returns an empty string if the run did not record allocation. */
    String formatAllocatedBytes() {
        Estimate bytes = row.findMetric(Row.BYTES).map(Estimate::of).orElse(NOT_RECORDED);
        return new Estimate(Math.rint(bytes.value()), bytes.margin()).formatAmount();
    }

    boolean isWide() {
        return getTime().isWide();
    }

    public Ordering compareWith(ResultRow other) {
        return Ordering.of(getTime(), other.getTime());
    }

    boolean exceededLimit() {
        return getMetric(TimedJob.PEAK_IN_FLIGHT).value() > getCountParam("limit");
    }

    /** Checks both the contender's declaration and the measured peak. */
    boolean respectsLimit() {
        return !matchesContender(Contender::breaksLimit) && !exceededLimit();
    }

    /** Returns whether the contender respects the limit and has no prerequisite. */
    public boolean isGeneralPurpose() {
        return respectsLimit() && matchesContender(contender -> !contender.hasPrerequisite() && !contender.isVariant());
    }

    private String formatParam(String name) {
        String value = Double.isNaN(getCountParam(name)) ? getParam(name) : Numbers.formatInteger(getCountParam(name));
        return getDescriptor().formatParameter(name, getParam(name)).orElseGet(() -> switch (name) {
            case "distribution" -> value + " delays";
            case "operations" -> value + " calls";
            default -> name + " " + value;
        });
    }
}
