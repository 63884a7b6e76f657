package dev.inflight.rank;

import dev.inflight.page.Block;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The report's sections for any JMH result, with no knowledge of its benchmarks. */
public final class Rankings {
    /** The value of {@code --competitors} that selects the methods. */
    static final String METHODS = "method";

    private static final Map<String, String> MODE_TITLES = Map.of(
            "thrpt", "Throughput", "avgt", "Average time", "sample", "Sampled time", "ss", "Time of a single shot");

    private static final String WINNER_RULE = "A row is called fastest only if it beats every other row in Welch's"
            + " t-test on the logarithms of the fork means, at a significance level of 5%. Whiskers can overlap even so.";

    private Rankings() {}

    public static List<Block> of(List<Row> rows) {
        return of(rows, "");
    }

    /**
     * A section for each class, in which only rows with the same workload are ranked.
     *
     * @param competitors the value of {@code --competitors}, or empty
     */
    public static List<Block> of(List<Row> rows, String competitors) {
        if (!List.of("", METHODS).contains(competitors)
                && rows.stream().noneMatch(row -> row.key().params().containsKey(competitors))) {
            throw new IllegalArgumentException(
                    "--competitors must be method or a parameter's name, but was '" + competitors + "'");
        }
        List<Block> blocks = new ArrayList<>();
        Map<String, List<Row>> rowsByClass = groupBy(rows, row -> row.key().getClassName());
        // Without the package that all classes share, titles fit a phone.
        UnaryOperator<String> getPackage = name -> name.replaceFirst("[^.]*$", "");
        boolean omitsPackage =
                rowsByClass.keySet().stream().map(getPackage).distinct().count() == 1;
        rowsByClass.forEach((name, classRows) -> {
            blocks.add(new Block.Heading(2, omitsPackage ? name.substring(name.lastIndexOf('.') + 1) : name));
            classRows.stream()
                    .map(Rankings::findCaveat)
                    .flatMap(Optional::stream)
                    .distinct()
                    .map(Block.Paragraph::new)
                    .forEach(blocks::add);
            for (List<Row> modeRows :
                    groupBy(classRows, row -> row.key().mode()).values()) {
                blocks.addAll(createBlocks(new BenchmarkGroup(modeRows, competitors)));
            }
        });
        if (rows.stream().anyMatch(row -> Double.isFinite(row.primary().getMargin()))) {
            blocks.add(new Block.Details("How a winner is chosen", List.of(new Block.Paragraph(WINNER_RULE))));
        }
        return blocks;
    }

    private static Optional<String> findCaveat(Row row) {
        Metric metric = row.primary();
        if (metric.spread() != null) {
            return Optional.of(
                    "The file has no raw data (rawData=false), so the variance between forks is an upper bound"
                            + " derived from JMH's error. With raw data, fewer forks may prove a winner.");
        } else if (row.defect() != null || metric.forkMeans().size() > 1) {
            return Optional.empty();
        }
        return Optional.of("A row " + (metric.hasIterations() ? "from a single fork (one JVM)" : "without raw data")
                + " has no variance estimate, so its rank may be noise. Keep the raw data, and run with -f 3 or more.");
    }

    private static List<Block> createBlocks(BenchmarkGroup group) {
        String mode = group.getRows().getFirst().key().mode();
        String title = MODE_TITLES.getOrDefault(mode, "Mode") + " (" + mode + ")";
        List<Block> blocks = new ArrayList<>();
        blocks.add(new Block.Heading(3, group.getConstants().isEmpty() ? title : title + ": " + group.getConstants()));
        group.findAxisParameter().ifPresent(parameter -> blocks.addAll(CostCurves.createCharts(group, parameter)));
        if (!group.getSharedParameters().isEmpty()) {
            blocks.addAll(ScoreMatrix.createBlocks(group));
        }
        if (!group.isRankable()) {
            return blocks;
        }
        List<Row> unrankedRows = new ArrayList<>();
        groupBy(group.getRows(), group::getWorkload).forEach((workload, contenders) -> {
            if (contenders.size() == 1) {
                unrankedRows.addAll(contenders);
                return;
            }
            if (!workload.isEmpty()) {
                blocks.add(new Block.Heading(4, workload));
            }
            blocks.addAll(new Ranking(contenders, group::getContender).createBlocks());
        });
        if (!unrankedRows.isEmpty()) {
            if (group.getRows().size() > 1) {
                blocks.add(new Block.Heading(4, "Not ranked, since each has a different workload"));
            }
            Function<Row, String> getLabel = row -> (group.getContender(row) + " " + group.getWorkload(row)).strip();
            blocks.addAll(ScoreBars.createBlocks(unrankedRows, getLabel, _ -> ScoreBars.Annotation.NONE));
        }
        return blocks;
    }

    public static Block createEnvironmentBlock(JmhResults results) {
        List<List<String>> rows = new ArrayList<>();
        results.getEnvironmentAndSettings().forEach((name, value) -> rows.add(List.of(name, value)));
        return new Block.Table(List.of("setting", "value"), rows);
    }

    /** Groups in order of first appearance. */
    public static <T, K> Map<K, List<T>> groupBy(List<T> items, Function<T, K> key) {
        return items.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }
}
