package dev.inflight.rank;

import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The rows of one {@link ClassGroup} in one mode, and the role of each parameter. A size defines the workload, and
 * other parameters distinguish contenders. Where several methods all take such a parameter, either its values or the
 * methods could be the contenders, and only the parameter's name or the user can say which.
 */
final class BenchmarkGroup {
    /** The value of {@code competitors} that selects the methods. */
    static final String METHOD = "method";

    /** In camel case or snake case, as in {@code impl}, {@code mapImpl} and {@code json_library}. */
    private static final Pattern COMPETITOR_NAME = Pattern.compile(
            "(.*_|.*(?=\\p{Lu}))?(?i:impl|implementation|lib|library|algo|algorithm|contender)(?i:_?(name|type|class))?");

    /** Treated as a size, since another thread count is another workload. No parameter can have this name. */
    private static final String THREADS = "JMH threads";

    private static final Map<String, String> MODE_TITLES = Map.of(
            "thrpt", "Throughput (thrpt)",
            "avgt", "Average time (avgt)",
            "sample", "Sampled time (sample)",
            "ss", "Time of a single shot (ss)");

    private final ClassGroup classes;
    private final List<Row> rows;
    private final String competitors;
    private final boolean hasSingleMethod;
    /** Whether two classes have a row with the same method and parameter values. */
    private final boolean classesOverlap;

    private final List<String> constantParameters = new ArrayList<>();
    private final List<String> workloadParameters = new ArrayList<>();
    private final List<String> contenderParameters = new ArrayList<>();
    /** The parameters of names that several methods all take. Each is also in one of the two lists above. */
    private final List<String> sharedParameters = new ArrayList<>();
    /** The number of distinct numeric values of each parameter. */
    private final Map<String, Long> sizeCounts = new TreeMap<>();

    /** {@code competitors} is a parameter's name, {@link #METHOD}, or empty if the user has not chosen. */
    BenchmarkGroup(ClassGroup classes, List<Row> rows, String competitors) {
        this.competitors = competitors;
        this.classes = classes;
        hasSingleMethod =
                rows.stream().map(row -> row.key().getMethod()).distinct().count() == 1;
        classesOverlap = rows.stream()
                        .map(row -> List.of(
                                row.key().getMethod(),
                                row.key().threads(),
                                row.key().params()))
                        .distinct()
                        .count()
                < rows.size();
        Map<String, Set<String>> valuesByParameter = new TreeMap<>();
        rows.forEach(row -> Stream.concat(row.key().params().keySet().stream(), Stream.of(THREADS))
                .forEach(name -> valuesByParameter
                        .computeIfAbsent(name, _ -> new HashSet<>())
                        .add(getValue(row, name))));
        valuesByParameter.forEach((name, values) ->
                classifyParameter(name, values, rows.stream().allMatch(row -> hasParameter(row, name))));
        this.rows = workloadParameters.stream()
                .map(name -> Comparator.comparingDouble((Row row) -> getSize(row, name)))
                .reduce(Comparator::thenComparing)
                .map(bySize -> rows.stream().sorted(bySize).toList())
                .orElse(rows);
    }

    private void classifyParameter(String name, Set<String> values, boolean inEveryRow) {
        long sizeCount = values.stream()
                .map(SizeParameters::parseSize)
                .filter(Double::isFinite)
                .distinct()
                .count();
        sizeCounts.put(name, sizeCount);
        if (values.size() == 1) {
            (inEveryRow ? constantParameters : contenderParameters).add(name);
        } else if (!name.equals(competitors) && (2 * sizeCount > values.size() || SizeParameters.isSizeName(name))) {
            workloadParameters.add(name);
        } else if (inEveryRow && !hasSingleMethod) {
            sharedParameters.add(name);
            boolean competes =
                    competitors.isEmpty() ? COMPETITOR_NAME.matcher(name).matches() : name.equals(competitors);
            (competes ? contenderParameters : workloadParameters).add(name);
        } else {
            contenderParameters.add(name);
        }
    }

    List<String> getSharedParameters() {
        return sharedParameters;
    }

    /** Whether it is known what competes. */
    boolean isRankable() {
        return sharedParameters.isEmpty() || competitors.equals(METHOD) || isMethodWorkload();
    }

    private boolean isMethodWorkload() {
        return !Collections.disjoint(sharedParameters, contenderParameters);
    }

    /** What the cells of one {@link ScoreMatrix} have in common. */
    String getMatrixTitle(Row row) {
        return joinWords(
                formatParameters(row, workloadParameters, name -> !sharedParameters.contains(name)),
                classes.getQualifier(row));
    }

    String getMatrixRow(Row row) {
        return joinWords(
                row.key().getMethod(),
                formatParameters(row, contenderParameters, name -> !sharedParameters.contains(name)));
    }

    String getMatrixColumn(Row row) {
        return formatParameters(row, sharedParameters, _ -> true);
    }

    /** From the smallest size to the largest. */
    List<Row> getRows() {
        return rows;
    }

    /** What all rows have in common. */
    String getTitle() {
        Row first = rows.getFirst();
        String mode = MODE_TITLES.getOrDefault(first.key().mode(), first.key().mode());
        String constants = formatParameters(
                first,
                constantParameters,
                name -> !name.equals(THREADS) || first.key().threads() != 1);
        return mode
                + (hasSingleMethod ? " of " + first.key().getMethod() : "")
                + (constants.isEmpty() ? "" : ", with " + constants);
    }

    /** Only rows with the same workload are ranked, and those are always of one class. Empty if all have the same. */
    String getWorkload(Row row) {
        return joinWords(
                getWorkloadMethod(row),
                formatParameters(row, workloadParameters, _ -> true),
                classes.getQualifier(row));
    }

    /** What is constant along a line over {@code sizeParameter}. A line continues across classes that do not overlap. */
    String getWorkloadExcept(Row row, String sizeParameter) {
        return joinWords(
                getWorkloadMethod(row),
                formatParameters(row, workloadParameters, name -> !name.equals(sizeParameter)),
                classesOverlap ? classes.getQualifier(row) : "");
    }

    /** What distinguishes a row from the others with its workload. */
    String getContender(Row row) {
        String parameters = formatParameters(row, contenderParameters, _ -> true);
        return joinWords(
                (hasSingleMethod || isMethodWorkload()) && !parameters.isEmpty()
                        ? ""
                        : row.key().getMethod(),
                parameters);
    }

    /** The size to plot cost against: the one with the most values. */
    Optional<String> findAxisParameter() {
        return workloadParameters.stream()
                .filter(name -> sizeCounts.getOrDefault(name, 0L) > 1)
                .max(Comparator.comparing(name -> sizeCounts.getOrDefault(name, 0L)));
    }

    /** NaN unless the row has a numeric value for {@code parameter}. */
    static double getSize(Row row, String parameter) {
        return SizeParameters.parseSize(getValue(row, parameter));
    }

    static String joinWords(String... words) {
        return Stream.of(words).filter(word -> !word.isEmpty()).collect(Collectors.joining(" "));
    }

    private String getWorkloadMethod(Row row) {
        return isMethodWorkload() ? row.key().getMethod() : "";
    }

    private static String formatParameters(Row row, List<String> names, Predicate<String> filter) {
        return names.stream()
                .filter(name -> filter.test(name) && hasParameter(row, name))
                .map(name -> name + "=" + HomeDirectoryRedactor.redact(getValue(row, name)))
                .collect(Collectors.joining(" "));
    }

    private static boolean hasParameter(Row row, String name) {
        return name.equals(THREADS) || row.key().params().containsKey(name);
    }

    private static String getValue(Row row, String name) {
        return name.equals(THREADS)
                ? String.valueOf(row.key().threads())
                : row.key().params().getOrDefault(name, "");
    }
}
