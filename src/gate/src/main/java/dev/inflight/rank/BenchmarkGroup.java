package dev.inflight.rank;

import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The rows of one class in one mode, and the role of each dimension in which they can differ: the method, the
 * parameters and the threads. A size defines the workload, and other parameters distinguish contenders.
 * Where several methods all take such a parameter, either its values or the methods could be the contenders, and only
 * the parameter's name or the user can say which.
 */
final class BenchmarkGroup {
    // No parameter can have these names.
    private static final String METHOD = "JMH method";
    private static final String THREADS = "JMH threads";

    /** In camel case or snake case, as in {@code impl}, {@code mapImpl} and {@code json_library}. */
    private static final Pattern COMPETITOR_NAME =
            Pattern.compile("(.*_|.*(?=\\p{Lu}))?(?i:(impl|implementation|lib|library|algo|algorithm)_?(name|type)?)");

    private enum Role {
        CONSTANT,
        WORKLOAD,
        CONTENDER
    }

    private final List<Row> rows;
    private final String competitors;
    /** In the order in which labels name them. */
    private final Map<String, Role> roles = new LinkedHashMap<>();
    /** The parameters of names that several methods all take. */
    private final List<String> sharedParameters = new ArrayList<>();

    /** {@code competitors} is the value of {@code --competitors}, or empty. */
    BenchmarkGroup(List<Row> unsortedRows, String competitors) {
        this.competitors = competitors;
        rows = new ArrayList<>(unsortedRows);
        roles.put(METHOD, getValues(METHOD).size() == 1 ? Role.CONSTANT : Role.CONTENDER);
        rows.stream()
                .flatMap(row -> row.key().params().keySet().stream())
                .distinct()
                .sorted()
                .forEach(name -> roles.put(name, classifyParameter(name)));
        roles.put(THREADS, getValues(THREADS).size() == 1 ? Role.CONSTANT : Role.WORKLOAD);
        if (sharedParameters.stream().anyMatch(name -> roles.get(name) == Role.CONTENDER)) {
            roles.put(METHOD, Role.WORKLOAD);
        }
        // The sort is stable, so the first size decides.
        listSizes().reversed().forEach(name -> rows.sort(Comparator.comparingDouble(row -> getSize(row, name))));
    }

    private Role classifyParameter(String name) {
        boolean inEveryRow = rows.stream().allMatch(row -> row.key().params().containsKey(name));
        int valueCount = getValues(name).size();
        if (valueCount == 1) {
            return Role.CONSTANT;
        } else if (!name.equals(competitors)
                && (2 * countSizes(name) > valueCount || SizeParameters.isSizeName(name))) {
            return Role.WORKLOAD;
        } else if (!inEveryRow || roles.get(METHOD) == Role.CONSTANT) {
            return Role.CONTENDER;
        }
        sharedParameters.add(name);
        boolean competes = competitors.isEmpty() ? COMPETITOR_NAME.matcher(name).matches() : name.equals(competitors);
        return competes ? Role.CONTENDER : Role.WORKLOAD;
    }

    /** From the smallest size to the largest. */
    List<Row> getRows() {
        return rows;
    }

    List<String> getSharedParameters() {
        return sharedParameters;
    }

    /** Whether it is known what competes. */
    boolean isRankable() {
        return sharedParameters.isEmpty() || competitors.equals(Rankings.METHODS) || roles.get(METHOD) == Role.WORKLOAD;
    }

    /** What all rows have in common, except a single thread. */
    String getConstants() {
        Row first = rows.getFirst();
        String omittedName = first.key().threads() == 1 ? THREADS : "";
        return formatLabel(first, Role.CONSTANT, name -> !name.equals(omittedName));
    }

    /** Only rows with the same workload are ranked. A line over a size has the same workload without that size. */
    String getWorkload(Row row, String... omittedNames) {
        return formatLabel(row, Role.WORKLOAD, name -> !List.of(omittedNames).contains(name));
    }

    /** What distinguishes a row from the others with its workload. */
    String getContender(Row row) {
        String label = formatLabel(row, Role.CONTENDER, _ -> true);
        return label.isEmpty() ? row.key().getMethod() : label;
    }

    /** What the cells of one {@link ScoreMatrix} have in common. */
    String getMatrixTitle(Row row) {
        return formatLabel(row, Role.WORKLOAD, name -> !name.equals(METHOD) && !sharedParameters.contains(name));
    }

    String getMatrixRow(Row row) {
        return formatLabel(
                row,
                name -> name.equals(METHOD) || (roles.get(name) == Role.CONTENDER && !sharedParameters.contains(name)));
    }

    String getMatrixColumn(Row row) {
        return formatLabel(row, sharedParameters::contains);
    }

    /** The size to plot cost against: the one with the most values. */
    Optional<String> findAxisParameter() {
        return listSizes().stream().max(Comparator.comparingLong(this::countSizes));
    }

    /** NaN unless the row has a numeric value for {@code parameter}. */
    static double getSize(Row row, String parameter) {
        return SizeParameters.parseSize(getValue(row, parameter));
    }

    private List<String> listSizes() {
        return roles.keySet().stream()
                .filter(name -> roles.get(name) == Role.WORKLOAD && countSizes(name) > 1)
                .toList();
    }

    private long countSizes(String name) {
        return getValues(name).stream()
                .filter(value -> Double.isFinite(SizeParameters.parseSize(value)))
                .count();
    }

    private Set<String> getValues(String name) {
        return rows.stream().map(row -> getValue(row, name)).collect(Collectors.toSet());
    }

    private String formatLabel(Row row, Role role, Predicate<String> filter) {
        return formatLabel(row, name -> roles.get(name) == role && filter.test(name));
    }

    private String formatLabel(Row row, Predicate<String> filter) {
        return roles.keySet().stream()
                .filter(filter.and(
                        name -> name.startsWith("JMH ") || row.key().params().containsKey(name)))
                .map(name -> (name.equals(METHOD) ? "" : name + "=") + getValue(row, name))
                .collect(Collectors.joining(" "));
    }

    private static String getValue(Row row, String name) {
        return switch (name) {
            case METHOD -> row.key().getMethod();
            case THREADS -> String.valueOf(row.key().threads());
            default -> HomeDirectoryRedactor.redact(row.key().params().getOrDefault(name, ""));
        };
    }
}
