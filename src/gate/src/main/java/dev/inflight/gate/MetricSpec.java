package dev.inflight.gate;

import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A metric to evaluate.
 *
 * @param name the name in reports
 * @param jmhName the key in JMH's {@code secondaryMetrics}; it differs from {@code name} for a percentile such as p99
 */
public record MetricSpec(String name, String jmhName, Kind kind, Direction direction) {
    public static final MetricSpec PRIMARY = new MetricSpec("primary", "", Kind.SCORE, Direction.UNSPECIFIED);
    public static final MetricSpec BYTES = new MetricSpec(Row.BYTES, Row.BYTES, Kind.BYTES, Direction.LOWER);

    private static final Pattern WITH_DIRECTION = Pattern.compile("(.*):(lower|higher)");
    private static final Pattern JMH_PERCENTILE = Pattern.compile("(.*\\W)?p(0\\.\\d+|1\\.00)");
    private static final Pattern PERCENTILE = Pattern.compile("p(\\d{1,6}(?:\\.\\d{1,6})?)");

    /** What a metric measures. */
    public enum Kind {
        /** The time or throughput of a row, or of a member of its {@code @Group}. */
        SCORE,
        BYTES,
        PERCENTILE,
        OTHER
    }

    /** Which values are better. */
    public enum Direction {
        LOWER,
        HIGHER,
        UNSPECIFIED
    }

    /** Parses the value of {@code --metric}: {@code NAME}, {@code NAME:lower} or {@code NAME:higher}. */
    public static MetricSpec parse(String text) {
        Matcher suffixed = WITH_DIRECTION.matcher(text);
        String name = text;
        Direction direction = Direction.UNSPECIFIED;
        if (suffixed.matches()) {
            name = suffixed.group(1);
            direction = suffixed.group(2).equals("lower") ? Direction.LOWER : Direction.HIGHER;
        }
        if (name.isBlank()) {
            throw new IllegalArgumentException("--metric needs a name such as p99, but was '" + text + "'");
        }
        if (JMH_PERCENTILE.matcher(name).matches()) {
            return new MetricSpec(name, name, Kind.PERCENTILE, direction);
        }
        Matcher percentile = PERCENTILE.matcher(name);
        return percentile.matches()
                ? new MetricSpec(name, formatJmhPercentile(percentile.group(1)), Kind.PERCENTILE, direction)
                : new MetricSpec(name, name, name.equals(Row.BYTES) ? Kind.BYTES : Kind.OTHER, direction);
    }

    /** The primary metric, the members of a group, the bytes per operation and {@code requested}, each once. */
    public static Collection<MetricSpec> listForRows(List<Row> rows, List<MetricSpec> requested) {
        List<MetricSpec> specs = new ArrayList<>(List.of(PRIMARY));
        // A group's throughput is dominated by its fastest member, and so masks a slowdown of the others.
        rows.stream()
                .flatMap(row -> row.getMembers().keySet().stream())
                .sorted()
                .forEach(member -> specs.add(new MetricSpec(member, member, Kind.SCORE, Direction.UNSPECIFIED)));
        specs.addAll(requested);
        specs.add(BYTES);
        Map<String, MetricSpec> byJmhName = new LinkedHashMap<>();
        specs.forEach(spec -> byJmhName.putIfAbsent(spec.jmhName, spec));
        return byJmhName.values();
    }

    /**
     * Rejects a misspelt metric, which would otherwise pass without being evaluated.
     *
     * @throws IllegalArgumentException if {@code rows} is not empty and none of them has this metric
     */
    public void checkPresent(List<Row> rows) {
        if (rows.isEmpty() || rows.stream().anyMatch(row -> findMetric(row).isPresent())) {
            return;
        }
        TreeSet<String> names = new TreeSet<>();
        rows.forEach(row -> names.addAll(row.secondary().keySet()));
        throw new IllegalArgumentException("--metric " + name + ": no row has this metric"
                + (kind == Kind.PERCENTILE ? " (JMH records percentiles with -bm sample)" : "")
                + (names.isEmpty() ? "" : "; the secondary metrics are " + String.join(", ", names)));
    }

    public boolean isScore() {
        return kind == Kind.SCORE;
    }

    public Optional<Metric> findMetric(Row row) {
        if (equals(PRIMARY)) {
            return Optional.of(row.primary());
        }
        return row.secondary().entrySet().stream()
                .filter(entry -> matchesName(row, entry.getKey()))
                .map(Map.Entry::getValue)
                .filter(metric -> kind != Kind.SCORE || metric.isPositive())
                .findFirst();
    }

    /** Before JMH 1.37, the key of a percentile starts with the method's name and a separator. */
    boolean matchesName(Row row, String secondaryName) {
        return secondaryName.equals(jmhName)
                || (kind == Kind.PERCENTILE
                        && secondaryName.endsWith(jmhName)
                        && secondaryName.matches(
                                Pattern.quote(row.key().getMethod()) + "\\W+" + Pattern.quote(jmhName)));
    }

    /** The text that distinguishes this metric from the primary one after a row's name. */
    public String getLabelSuffix() {
        return equals(PRIMARY) ? "" : " (" + (kind == Kind.BYTES ? "bytes" : name) + ")";
    }

    /** Converts 99 to p0.99, and both 99.9 and 999 to p0.999. */
    private static String formatJmhPercentile(String digits) {
        BigDecimal fraction = new BigDecimal(digits).movePointLeft(2);
        while (fraction.compareTo(BigDecimal.ONE) > 0) {
            fraction = fraction.movePointLeft(1);
        }
        fraction = fraction.stripTrailingZeros();
        return "p" + fraction.setScale(Math.max(2, fraction.scale())).toPlainString();
    }
}
