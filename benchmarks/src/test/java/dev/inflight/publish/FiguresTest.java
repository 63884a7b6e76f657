package dev.inflight.publish;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.page.Text;
import dev.inflight.result.JmhResults;
import dev.inflight.result.Metric;
import dev.inflight.result.Row;
import dev.inflight.result.RunRecord;
import dev.inflight.view.HtmlReport;
import dev.inflight.view.SuiteResults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's figures for other runs than the published one. */
class FiguresTest {
    private static final Path ROOT = Path.of("..");
    private static final JmhResults PUBLISHED = JmhResults.read(ROOT.resolve("results/jdk25.json"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120 | 0.1 | Cost per operation.* pool +thenCompose worker loop +1.20× ± 0.01 +slower
            120 | 40  | Cost per operation.* pool +thenCompose worker loop .* undecided
            101 | 0.1 | A peer ties in: .*Cost per operation
            """)
    void listsALossAnUndecidedPairAndATie(double poolScore, double spread, String expectedPattern) {
        JmhResults results = replaceScores(PUBLISHED.rows(), Map.of(), row -> switch (getOverheadContender(row)) {
            case "pool" -> List.of(poolScore - spread, poolScore, poolScore + spread);
            case "workerLoop" -> List.of(100.0, 100.0, 100.0);
            default -> List.of(200.0, 200.0, 200.0);
        });

        assertThat(Text.render(LossTable.createBlocks(SuiteResults.of(results).scenarios())))
                .containsPattern(expectedPattern);
    }

    @Test
    void listsALossToAPeerOutsideTheRegistry() {
        JmhResults results = replaceScores(PUBLISHED.rows(), Map.of(), row -> {
            double score = "nestedReducers".equals(row.key().params().get("contender")) ? 50 : 100;
            return List.of(score, score);
        });

        assertThat(Text.render(LossTable.createBlocks(SuiteResults.of(results).scenarios())))
                .containsPattern("A limit per key.* 2.00× ± 0.00 +slower");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void generatesEveryPageFromRandomScoresWithFailedRows(int seed) throws IOException {
        Random random = new Random(seed);
        List<Row> rows =
                PUBLISHED.rows().stream().filter(_ -> random.nextInt(7) >= seed).toList();
        JmhResults results = replaceScores(rows, Map.of("SomeBenchmark", "the job hung"), _ -> {
            double score = random.nextDouble(50, 500);
            double spread = Math.pow(10, random.nextDouble(-3, 0));
            return Stream.generate(() -> score * (1 + spread * random.nextDouble()))
                    .limit(random.nextInt(1, 6))
                    .toList();
        });
        DocumentationGenerator generator = new DocumentationGenerator(ROOT, new PublishedRun(SuiteResults.of(results)));

        String page = generator.fillBlocks(Files.readString(ROOT.resolve("results/README.md")))
                + generator.fillBlocks("<!-- figure: headline -->\n<!-- end -->");

        assertThat(generator.getErrors()).isEmpty();
        assertThat(page).contains("SomeBenchmark failed: the job hung").doesNotContain("NaN", "n/a", "null");
        assertThat(HtmlReport.render(results, null)).contains("Incomplete run").doesNotContain("NaN");
    }

    private static String getOverheadContender(Row row) {
        return row.key().benchmark().contains("Overhead") ? row.key().params().get("contender") : "";
    }

    private static JmhResults replaceScores(
            List<Row> rows, Map<String, String> failures, Function<Row, List<Double>> createForkScores) {
        List<Row> replaced = rows.stream()
                .map(row -> {
                    List<Double> scores = createForkScores.apply(row);
                    double mean = scores.stream()
                            .mapToDouble(score -> score)
                            .average()
                            .orElseThrow();
                    Metric primary = new Metric(mean, row.primary().unit(), scores);
                    return new Row(row.key(), primary, row.secondary(), row.settings(), null);
                })
                .toList();
        RunRecord record = new RunRecord(true, 1, 1, 1, PUBLISHED.getEnvironment(), failures, Map.of());
        return new JmhResults("run", false, replaced, List.of(record));
    }
}
