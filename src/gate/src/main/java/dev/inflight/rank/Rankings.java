package dev.inflight.rank;

import dev.inflight.page.Block;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The report's sections for any JMH result, with no knowledge of its benchmarks. */
public final class Rankings {
    private static final String METHOD = "A row is called fastest only if it beats every other row in Welch's t-test on"
            + " the logarithms of the fork means, at a significance level of 5%. Whiskers can overlap even so. A"
            + " suggested fork count has about an 80% chance of proving the difference, if it is as large as measured.";

    private Rankings() {}

    public static List<Block> of(List<Row> rows) {
        return of(rows, "");
    }

    /**
     * A section for each {@link ClassGroup}, in which only rows with the same workload are ranked.
     *
     * @param competitors the value of {@code --competitors}, or empty
     */
    public static List<Block> of(List<Row> rows, String competitors) {
        if (!List.of("", BenchmarkGroup.METHOD).contains(competitors)
                && rows.stream().noneMatch(row -> row.key().params().containsKey(competitors))) {
            throw new IllegalArgumentException(
                    "--competitors must be method or a parameter's name, but was '" + competitors + "'");
        }
        List<Block> blocks = new ArrayList<>();
        for (ClassGroup classes : ClassGroup.groupRows(rows)) {
            blocks.add(new Block.Heading(2, classes.getTitle()));
            listCaveats(classes).forEach(caveat -> blocks.add(new Block.Paragraph(caveat)));
            for (List<Row> modeRows :
                    groupBy(classes.getRows(), row -> row.key().mode()).values()) {
                blocks.addAll(createBlocks(new BenchmarkGroup(classes, modeRows, competitors)));
            }
        }
        if (rows.stream().anyMatch(row -> ForkStatistics.estimate(row).isPresent())) {
            blocks.add(new Block.Details("How a winner is chosen", List.of(new Block.Paragraph(METHOD))));
        }
        return blocks;
    }

    private static List<String> listCaveats(ClassGroup classes) {
        List<String> caveats = new ArrayList<>();
        if (classes.isJoined()) {
            caveats.add("These classes have the same methods and parameter names, so they share their charts. Rows are"
                    + " ranked within each class.");
        }
        List<Metric> metrics = classes.getRows().stream()
                .filter(row -> row.defect() == null)
                .map(Row::primary)
                .toList();
        if (metrics.stream()
                .anyMatch(metric -> metric.hasIterations() && metric.forkMeans().size() < 2)) {
            caveats.add("A row from a single fork (one JVM) has no variance estimate, so its rank may be noise. Run"
                    + " with -f 3 or more.");
        }
        if (metrics.stream().anyMatch(metric -> metric.spread() != null)) {
            caveats.add("The file has no raw data (rawData=false), so the variance between forks is an upper bound"
                    + " derived from JMH's error. With raw data, fewer forks may prove a winner.");
        }
        if (metrics.stream().anyMatch(metric -> !metric.hasIterations() && metric.spread() == null)) {
            caveats.add("A row without raw data (rawData=false) has no variance estimate in sample mode or with -f 1,"
                    + " so its rank may be noise. Keep the raw data, and run with -f 3 or more.");
        }
        return caveats;
    }

    private static List<Block> createBlocks(BenchmarkGroup group) {
        List<Block> blocks = new ArrayList<>(List.of(new Block.Heading(3, group.getTitle())));
        group.findAxisParameter().ifPresent(parameter -> blocks.addAll(CostCurves.createCharts(group, parameter)));
        if (!group.getSharedParameters().isEmpty()) {
            blocks.addAll(ScoreMatrix.createBlocks(group));
        }
        if (!group.isRankable()) {
            return blocks;
        }
        List<Row> unrankedRows = new ArrayList<>();
        Map<String, List<Row>> rowsByWorkload = groupBy(group.getRows(), group::getWorkload);
        rowsByWorkload.forEach((workload, contenders) -> {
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
            if (rowsByWorkload.size() > 1) {
                blocks.add(new Block.Heading(4, "Not ranked, since each has a different workload"));
            }
            blocks.addAll(ScoreBars.createBlocks(
                    unrankedRows,
                    row -> BenchmarkGroup.joinWords(group.getContender(row), group.getWorkload(row)),
                    _ -> ScoreBars.Annotation.NONE));
        }
        return blocks;
    }

    public static Block createEnvironmentBlock(JmhResults results) {
        Map<String, String> settings = new LinkedHashMap<>(results.getEnvironment());
        settings.putAll(results.getSettings());
        return new Block.Table(
                List.of("setting", "value"),
                settings.entrySet().stream()
                        .map(entry -> List.of(entry.getKey(), entry.getValue()))
                        .toList());
    }

    /** Groups in order of first appearance. */
    public static <T, K> Map<K, List<T>> groupBy(List<T> items, Function<T, K> key) {
        return items.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }
}
