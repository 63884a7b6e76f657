package dev.inflight.run;

import dev.inflight.jmh.JmhArguments;
import dev.inflight.rank.Rankings;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.BenchmarkDescriptor;
import dev.inflight.suite.BenchmarkRegistry;
import dev.inflight.suite.ParameterValidator;
import dev.inflight.suite.Preset;
import dev.inflight.suite.Sweep;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.options.Options;

/** The rows that a command line selects. */
public record Selection(Preset preset, JmhArguments arguments) {
    private static final Set<BenchmarkListEntry> ALL_ENTRIES = BenchmarkRegistry.findEntries(List.of(), List.of());
    private static final Map<String, String> SMOKE_TIMING =
            Map.of("-f", "1", "-wi", "1", "-w", "30ms", "-i", "1", "-r", "30ms");

    /** Adds the smoke preset's timing to {@code words}, except for the options that they have. */
    public static Selection parse(Preset preset, List<String> words) {
        List<String> allWords = new ArrayList<>(words);
        SMOKE_TIMING.forEach((option, value) -> {
            if (preset == Preset.SMOKE
                    && words.stream().noneMatch(word -> word.matches("-?" + option + "(=.*|\\d.*)?"))) {
                allWords.addAll(0, List.of(option, value));
            }
        });
        return new Selection(preset, JmhArguments.parse(allWords));
    }

    /** Returns the qualified names of the methods that the patterns match. */
    public List<String> getBenchmarks() {
        return findMatchingEntries().stream()
                .map(BenchmarkListEntry::getUsername)
                .toList();
    }

    /** Returns the values that each parameter of {@code benchmark} takes. */
    public Map<String, List<String>> getParameterValues(String benchmark) {
        Map<String, List<String>> values = new TreeMap<>();
        expandRows(getEntry(benchmark))
                .flatMap(row -> row.params().entrySet().stream())
                .distinct()
                .forEach(param -> values.computeIfAbsent(param.getKey(), _ -> new ArrayList<>())
                        .add(param.getValue()));
        return values;
    }

    /** Returns the rows grouped by scenario, so that rows that are compared are measured close together. */
    public List<BenchmarkCase> getRows() {
        validateOptions();
        validateParameters();
        List<BenchmarkCase> rows = findMatchingEntries().stream()
                .filter(entry ->
                        hasPatterns() || getDescriptor(entry).findRows(preset).isPresent())
                .flatMap(this::expandRows)
                .distinct()
                .toList();
        if (rows.isEmpty()) {
            throw new IllegalArgumentException("no benchmark matches " + String.join(" ", arguments.words())
                    + "; -l lists the benchmarks, and -h the commands");
        }
        return Rankings.groupBy(rows, BenchmarkCase::getScenarioKey).values().stream()
                .flatMap(List::stream)
                .toList();
    }

    DurationEstimate estimateDuration(BenchmarkCase row) {
        return DurationEstimate.of(row, arguments.options(), getEntry(row.benchmark()));
    }

    public boolean hasPatterns() {
        return !arguments.options().getIncludes().isEmpty();
    }

    /** Rejects the options under which a score is not the time of one job, or of one call. */
    private void validateOptions() {
        Options options = arguments.options();
        if (options.getMeasurementBatchSize().orElse(1) != 1
                || options.getOperationsPerInvocation().hasValue()) {
            rejectArgument("-bs and -opi would rescale times and bytes, which are per job or per operation here; for"
                    + " more work per invocation, use -p operations=N");
        } else if (options.getThreads().orElse(1) != 1
                || IntStream.of(options.getThreadGroups().orElse(new int[0])).sum() > 1) {
            rejectArgument("-t and -tg must be 1, since the ideal time is that of one job; for more calls in flight,"
                    + " use -p limit=N");
        } else if (options.getBenchModes().size() > 1
                || options.getBenchModes().stream().anyMatch(Set.of(Mode.Throughput, Mode.All)::contains)) {
            rejectArgument("-bm must be one of avgt, sample and ss, since scores are compared with an ideal time");
        }
    }

    /** A value must be valid for at least one selected benchmark. The others get no rows with it. */
    private void validateParameters() {
        List<String> knownNames = ALL_ENTRIES.stream()
                .flatMap(entry -> getAnnotatedValues(entry).keySet().stream())
                .distinct()
                .sorted()
                .toList();
        for (String name : arguments.getParameterNames()) {
            ParameterValidator.oneOf(knownNames)
                    .findError("a parameter's name", name)
                    .ifPresent(Selection::rejectArgument);
            for (String value : arguments.options().getParameter(name).orElse(List.of())) {
                List<Optional<String>> errors = findMatchingEntries().stream()
                        .filter(entry -> getAnnotatedValues(entry).containsKey(name))
                        .map(entry -> getDescriptor(entry))
                        .distinct()
                        .map(descriptor -> descriptor.findError(name, value))
                        .toList();
                if (!errors.isEmpty() && errors.stream().allMatch(Optional::isPresent)) {
                    errors.getFirst().ifPresent(Selection::rejectArgument);
                }
            }
        }
    }

    /** The precedence of values is: command line, preset, descriptor, {@code @Param}. */
    private Stream<BenchmarkCase> expandRows(BenchmarkListEntry entry) {
        BenchmarkDescriptor descriptor = getDescriptor(entry);
        Map<String, List<String>> defaults = getAnnotatedValues(entry);
        defaults.putAll(descriptor.getDefaultValues());
        List<Sweep> sweeps = hasPatterns() && preset == Preset.DEFAULT
                ? descriptor.getRowsByName()
                : descriptor.findRows(preset).orElse(descriptor.getRowsByName());
        BenchmarkCase template = new BenchmarkCase(descriptor, entry.getUsername(), new TreeMap<>());
        return sweeps.stream()
                .filter(sweep -> sweep.includesMethod(template.getMethod()))
                .flatMap(sweep -> {
                    Stream<BenchmarkCase> rows = Stream.of(template);
                    for (Map.Entry<String, List<String>> param : defaults.entrySet()) {
                        String name = param.getKey();
                        List<String> values = findUserValues(descriptor, name)
                                .orElse(sweep.values().getOrDefault(name, param.getValue()));
                        rows = rows.flatMap(row -> values.stream().map(value -> row.withParam(name, value)));
                    }
                    return rows;
                })
                .filter(descriptor::includesRow);
    }

    private Optional<List<String>> findUserValues(BenchmarkDescriptor descriptor, String name) {
        return Optional.ofNullable(arguments.options().getParameter(name).orElse(null))
                .map(values -> values.stream()
                        .filter(value -> descriptor.findError(name, value).isEmpty())
                        .toList());
    }

    private List<BenchmarkListEntry> findMatchingEntries() {
        return BenchmarkRegistry.findEntries(
                        arguments.options().getIncludes(), arguments.options().getExcludes())
                .stream()
                .sorted(Comparator.comparing(Selection::getDescriptor, BenchmarkDescriptor.SECTION_ORDER))
                .toList();
    }

    private static void rejectArgument(String message) {
        throw new IllegalArgumentException(message);
    }

    static BenchmarkListEntry getEntry(String benchmark) {
        return ALL_ENTRIES.stream()
                .filter(entry -> entry.getUsername().equals(benchmark))
                .findFirst()
                .orElseThrow();
    }

    private static BenchmarkDescriptor getDescriptor(BenchmarkListEntry entry) {
        return BenchmarkRegistry.findDescriptor(entry.getUserClassQName()).orElseThrow();
    }

    private static Map<String, List<String>> getAnnotatedValues(BenchmarkListEntry entry) {
        Map<String, List<String>> values = new TreeMap<>();
        entry.getParams().orElse(Map.of()).forEach((name, listed) -> values.put(name, List.of(listed)));
        return values;
    }
}
