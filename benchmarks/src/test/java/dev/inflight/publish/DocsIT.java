package dev.inflight.publish;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.inflight.cli.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fails when the manual is stale, has a broken link or shows a command that does not work. */
class DocsIT {
    private static final Path ROOT = Path.of("..");

    @TestFactory
    Stream<DynamicTest> generatedContentIsCurrent() throws IOException {
        return new DocumentationGenerator(ROOT)
                .generateFiles().entrySet().stream()
                        .map(file -> dynamicTest(
                                file.getKey().toString(),
                                () -> assertThat(file.getKey())
                                        .as("%s is stale; run benchmarks/publish --docs", file.getKey())
                                        .hasContent(file.getValue())));
    }

    @Test
    void everyFigureHasItsData() throws IOException {
        DocumentationGenerator generator = new DocumentationGenerator(ROOT);
        generator.generateFiles();
        assertThat(generator.getErrors()).isEmpty();
    }

    @Test
    void replacesAStaleBlockAndReportsMissingData() {
        DocumentationGenerator generator = new DocumentationGenerator(
                ROOT, PublishedRun.read(Path.of("src/test/resources/released/5edcfb1.json")));

        assertThat(generator.fillBlocks(
                        "kept\n<!-- table: StrategyBenchmark contender=pool -->\nstale\n<!-- end -->\n"))
                .startsWith("kept\n")
                .contains("| pool |")
                .doesNotContain("stale", "| window |");
        assertThat(generator.fillBlocks("<!-- table: StrategyBenchmark limit=7 -->\n<!-- end -->"))
                .contains(DocumentationGenerator.MISSING_DATA);
        assertThat(generator.getErrors()).singleElement().asString().contains("limit=7");
    }

    @ParameterizedTest
    @MethodSource("findPages")
    void everyLinkHasATarget(Path page) throws IOException {
        assertThat(findMatches(page, "(?:]\\(|src=\")(?!https?:)([^)\"]+)")).allSatisfy(link -> {
            String[] pathAndAnchor = link.split("#", -1);
            Path target = pathAndAnchor[0].isEmpty() ? page : page.resolveSibling(pathAndAnchor[0]);
            assertThat(target).exists();
            if (pathAndAnchor.length > 1) {
                assertThat(findMatches(target, "(?m)^#+ (.*)"))
                        .map(title -> title.toLowerCase(Locale.ROOT)
                                .replaceAll("[^\\w -]", "")
                                .replace(' ', '-'))
                        .contains(pathAndAnchor[1]);
            }
        });
    }

    @Test
    void theDocumentedRunCommandsSelectRows() throws IOException {
        List<String> commands = findMatches(ROOT.resolve("benchmarks/README.md"), "(?m)^java -jar \\S+ (.*)");

        assertThat(commands).isNotEmpty().allSatisfy(command -> {
            List<String> arguments =
                    new ArrayList<>(List.of(command.replace("'", "").split(" ")));
            arguments.add("--dry-run");
            Invocation dryRun = Invocation.of(arguments.toArray(String[]::new));
            assertThat(dryRun.err()).isEmpty();
            assertThat(dryRun.out()).containsPattern("all +[1-9]");
        });
    }

    static List<Path> findPages() throws IOException {
        return DocumentationGenerator.findPages(ROOT);
    }

    static List<String> findMatches(Path page, String regex) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
