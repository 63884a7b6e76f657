package dev.inflight.suite;

import dev.inflight.contender.Contender;
import dev.inflight.latency.Latencies;
import dev.inflight.workload.Identified;
import dev.inflight.workload.Ids;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the runner and the report need to know about a benchmark class, beyond its JMH annotations. Each class returns
 * one from {@code public static BenchmarkDescriptor describe()}. Rows that differ only in the parameter {@code
 * contender}, or without that parameter in their method, are ranked against each other.
 */
public final class BenchmarkDescriptor {
    /** The order of the report's sections. */
    public static final Comparator<BenchmarkDescriptor> SECTION_ORDER = Comparator.comparingInt(
                    (BenchmarkDescriptor descriptor) -> descriptor.sectionIndex)
            .thenComparing(BenchmarkDescriptor::getClassName);

    private static final int MAX_OPERATIONS = 1_000_000;

    /** Why rows cannot run. {@code scope} names the rows, and is equal for all that share the reason. */
    public record Skip(String scope, String reason) {}

    private final Class<?> benchmarkClass;
    private final String title;
    private final Map<Preset, List<Sweep>> presetRows = new EnumMap<>(Map.of(Preset.SMOKE, List.of(Sweep.DEFAULTS)));
    private final Map<String, List<String>> defaultValues = new HashMap<>();
    private final Map<String, ParameterValidator> validators = new HashMap<>(Map.of(
            "limit", ParameterValidator.countUpTo(Integer.MAX_VALUE),
            "operations", ParameterValidator.countUpTo(MAX_OPERATIONS),
            "distribution", ParameterValidator.parsedBy(Latencies::resolve)));
    private final Map<String, UnaryOperator<String>> parameterFormats = new LinkedHashMap<>();
    private final List<Function<BenchmarkCase, Optional<Skip>>> skipRules = new ArrayList<>();
    private List<Sweep> rowsByName = List.of(Sweep.DEFAULTS);
    private Predicate<BenchmarkCase> rowFilter = _ -> true;
    private String description = "";
    private int sectionIndex = Integer.MAX_VALUE;
    private Class<?> rankingClass;
    private List<SecondaryMetric> metrics = List.of();
    private List<String> recommendedIds = List.of(Contender.POOL.getId());
    private @Nullable String referenceId;
    private @Nullable String throughputUnit;
    private boolean perOperation;
    private boolean contenderRegistry;
    private double setupSeconds;
    private ToDoubleFunction<BenchmarkCase> jobSeconds = _ -> 0;

    /** {@code title} is the heading of the class's section. */
    public BenchmarkDescriptor(Class<?> benchmarkClass, String title) {
        this.benchmarkClass = benchmarkClass;
        this.rankingClass = benchmarkClass;
        this.title = title;
    }

    /** Sets the paragraph above the tables: what is measured, and what the metrics mean. */
    public BenchmarkDescriptor withDescription(String text) {
        description = text;
        return this;
    }

    /** Lower indexes come first. Sections without an index come last, ordered by class name. */
    public BenchmarkDescriptor withSectionIndex(int index) {
        sectionIndex = index;
        return this;
    }

    /** A preset without rows runs the class only by name. {@link Preset#SMOKE} has {@link Sweep#DEFAULTS} unless set. */
    public BenchmarkDescriptor withRows(Preset preset, Sweep... sweeps) {
        presetRows.put(preset, List.of(sweeps));
        return this;
    }

    /** Sets the rows that a regex selects under the default preset, or under a preset without rows. */
    public BenchmarkDescriptor withRowsByName(Sweep... sweeps) {
        rowsByName = List.of(sweeps);
        return this;
    }

    /** Sets a parameter's default values, which replace those of {@code @Param} and are its only valid values. */
    @SafeVarargs
    @SuppressWarnings("varargs")
    public final BenchmarkDescriptor withValues(String parameter, List<String>... valueLists) {
        List<String> values = Arrays.stream(valueLists).flatMap(List::stream).toList();
        defaultValues.put(parameter, values);
        return withValidator(parameter, ParameterValidator.oneOf(values));
    }

    /** Makes the constants of {@code type} the values of {@code contender}, with their labels. */
    public BenchmarkDescriptor withContenders(Class<? extends Identified> type) {
        return withValues(BenchmarkCase.CONTENDER, Ids.listAll(type)).withLabels(id -> Ids.getLabel(type, id));
    }

    /** The parameters {@code limit}, {@code operations} and {@code distribution} already have a validator. */
    public BenchmarkDescriptor withValidator(String parameter, ParameterValidator validator) {
        validators.put(parameter, validator);
        return this;
    }

    /** Formats a parameter's value in titles. {@code format} must accept any value, as old result files hold others. */
    public BenchmarkDescriptor withParameterFormat(String parameter, UnaryOperator<String> format) {
        parameterFormats.put(parameter, format);
        return this;
    }

    /** Maps a contender id to its label in tables. {@code getLabel} must accept any id. */
    public BenchmarkDescriptor withLabels(UnaryOperator<String> getLabel) {
        return withParameterFormat(BenchmarkCase.CONTENDER, getLabel);
    }

    /** Ids of {@link Contender} constants get that constant's label, JVM options and skip reason. */
    public BenchmarkDescriptor withContenderRegistry() {
        contenderRegistry = true;
        skipRules.add(row -> row.findContender()
                .flatMap(Contender::findSkipReason)
                .map(reason -> new Skip(row.getContenderId() + " in every benchmark", reason)));
        return this;
    }

    /** Sets the secondary metrics that tables show. */
    public BenchmarkDescriptor withMetrics(SecondaryMetric... columns) {
        metrics = List.of(columns);
        return this;
    }

    /** Sets the contenders that the manual recommends, which charts emphasize. The default is {@code pool}. */
    public BenchmarkDescriptor withRecommended(String... contenderIds) {
        recommendedIds = List.of(contenderIds);
        return this;
    }

    /** Adds a column with each row's time divided by this contender's, and its confidence interval. */
    public BenchmarkDescriptor withReference(String contenderId) {
        referenceId = contenderId;
        return this;
    }

    /** Reports time and allocation per operation. A parameter {@code operations} sets the operations per invocation. */
    public BenchmarkDescriptor withScorePerOperation() {
        perOperation = true;
        return this;
    }

    /** Shows the score as operations per second, followed by {@code unit}, such as {@code "permits/s"}. */
    public BenchmarkDescriptor withScoreAsThroughput(String unit) {
        throughputUnit = unit;
        return this;
    }

    /** Ranks the rows in the tables of {@code otherClass}, and assigns them to its shards. */
    public BenchmarkDescriptor withRankingClass(Class<?> otherClass) {
        rankingClass = otherClass;
        return this;
    }

    /** Sets the approximate duration of a fork's {@code @Setup}, for the run's duration estimate. */
    public BenchmarkDescriptor withSetupSeconds(double seconds) {
        setupSeconds = seconds;
        return this;
    }

    /** Sets the approximate duration of one invocation, if that is not far below an iteration's. */
    public BenchmarkDescriptor withJobSeconds(ToDoubleFunction<BenchmarkCase> estimateSeconds) {
        jobSeconds = estimateSeconds;
        return this;
    }

    /** Silently drops the combinations of parameters that fail {@code filter}. */
    public BenchmarkDescriptor withRowFilter(Predicate<BenchmarkCase> filter) {
        rowFilter = filter;
        return this;
    }

    /** Skips the rows for which {@code findReason} has a value, and reports them by contender and {@code parameter}. */
    public BenchmarkDescriptor withSkipRule(String parameter, Function<BenchmarkCase, Optional<String>> findReason) {
        skipRules.add(row -> findReason
                .apply(row)
                .map(reason -> new Skip(
                        row.getContenderId() + " in " + getClassName() + " with " + parameter + "="
                                + row.getParam(parameter),
                        reason)));
        return this;
    }

    /** Skips every row if no executable named {@code program} is on {@code PATH}. */
    public BenchmarkDescriptor withRequiredProgram(String program) {
        skipRules.add(_ -> isOnPath(program)
                ? Optional.empty()
                : Optional.of(new Skip(getClassName(), "it needs " + program + " on PATH")));
        return this;
    }

    public boolean describes(Class<?> type) {
        return benchmarkClass == type;
    }

    public String getClassName() {
        return benchmarkClass.getSimpleName();
    }

    public String getTitle() {
        return title;
    }

    public String getDescription() {
        return description;
    }

    public Optional<List<Sweep>> findRows(Preset preset) {
        return Optional.ofNullable(presetRows.get(preset));
    }

    public List<Sweep> getRowsByName() {
        return rowsByName;
    }

    public Map<String, List<String>> getDefaultValues() {
        return Map.copyOf(defaultValues);
    }

    public Optional<String> findError(String parameter, String value) {
        return Optional.ofNullable(validators.get(parameter))
                .flatMap(validator -> validator.findError(parameter, value));
    }

    public Optional<String> formatParameter(String parameter, String value) {
        return Optional.ofNullable(parameterFormats.get(parameter)).map(format -> format.apply(value));
    }

    public List<SecondaryMetric> getMetrics() {
        return metrics;
    }

    public boolean isRecommended(String contenderId) {
        return recommendedIds.contains(contenderId);
    }

    public Optional<String> findReferenceId() {
        return Optional.ofNullable(referenceId);
    }

    public Optional<String> findThroughputUnit() {
        return Optional.ofNullable(throughputUnit);
    }

    public boolean isPerOperation() {
        return perOperation;
    }

    public BenchmarkDescriptor getRankingDescriptor() {
        return BenchmarkRegistry.findDescriptor(rankingClass.getName()).orElseThrow();
    }

    public double getSetupSeconds() {
        return setupSeconds;
    }

    public double estimateJobSeconds(BenchmarkCase row) {
        return jobSeconds.applyAsDouble(row);
    }

    public boolean includesRow(BenchmarkCase row) {
        return rowFilter.test(row);
    }

    public Optional<Skip> findSkip(BenchmarkCase row) {
        return skipRules.stream().flatMap(rule -> rule.apply(row).stream()).findFirst();
    }

    public boolean usesContenderRegistry() {
        return contenderRegistry;
    }

    private static boolean isOnPath(String program) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(Objects.requireNonNullElse(System.getenv("PATH"), ""))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
    }
}
