package dev.inflight.publish;

import dev.inflight.cli.Invocation;
import dev.inflight.page.Markdown;
import dev.inflight.view.ScenarioTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Regenerates the manual's figures from {@code results/}; {@code benchmarks/publish} runs it. It is a test source so
 * that no jar contains it. A generated block ends at the comment {@code end}, and starts at one of these comments:
 *
 * <ul>
 *   <li>{@code table: QUERY}, for the ranked rows that match a {@link PublishedRun} query;
 *   <li>{@code figure: NAME}, for one of {@link Figures};
 *   <li>{@code output: ARGUMENTS}, for what the command line prints.
 * </ul>
 */
public final class DocumentationGenerator {
    static final String MISSING_DATA = "The published run does not have these rows.\n";

    private static final Pattern GENERATED_BLOCK =
            Pattern.compile("(?s)(<!-- (table|figure|output): (.*?) -->\n).*?(<!-- end -->)");

    private final Path root;
    private final PublishedRun run;
    private final Figures figures;
    private final List<String> errors = new ArrayList<>();

    DocumentationGenerator(Path root) {
        this(root, PublishedRun.read(root.resolve("results/jdk25.json")));
    }

    DocumentationGenerator(Path root, PublishedRun run) {
        this.root = root;
        this.run = run;
        figures = new Figures(root.resolve("results"), run);
    }

    /** Run it in the project's root. It writes every file, and exits with 1 if a figure lacks its data. */
    public static void main(String[] args) throws IOException {
        DocumentationGenerator generator = new DocumentationGenerator(Path.of(""));
        for (Map.Entry<Path, String> file : generator.generateFiles().entrySet()) {
            Files.writeString(file.getKey(), file.getValue());
        }
        generator.errors.forEach(System.err::println);
        System.exit(generator.errors.isEmpty() ? 0 : 1);
    }

    static List<Path> findPages(Path root) throws IOException {
        try (Stream<Path> modules = Files.list(root.resolve("src"))) {
            return Stream.concat(Stream.of("", "results", "benchmarks", "src").map(root::resolve), modules.sorted())
                    .map(directory -> directory.resolve("README.md"))
                    .filter(Files::exists)
                    .toList();
        }
    }

    /** Returns the expected content of each page and each generated file. */
    Map<Path, String> generateFiles() throws IOException {
        Map<Path, String> contents = new LinkedHashMap<>();
        figures.getFileRenderers()
                .forEach((file, renderer) -> contents.put(file, renderOrRecordError(file.toString(), renderer)));
        for (Path page : findPages(root)) {
            contents.put(page, fillBlocks(Files.readString(page)));
        }
        return contents;
    }

    /** Returns a message for each figure so far that lacked its data. */
    List<String> getErrors() {
        return errors;
    }

    String fillBlocks(String page) {
        return GENERATED_BLOCK
                .matcher(page)
                .replaceAll(block -> Matcher.quoteReplacement(block.group(1)
                        + renderOrRecordError(block.group(1).strip(), () -> renderBlock(block))
                        + block.group(4)));
    }

    private String renderBlock(MatchResult block) {
        String argument = block.group(3);
        return switch (block.group(2)) {
            case "table" -> Markdown.render(List.of(ScenarioTable.joinScenarios(run.selectScenarios(argument))));
            case "figure" -> Markdown.render(figures.createBlocks(argument));
            default -> "```\n$ java -jar target/benchmarks.jar " + argument + "\n" + runCommand(argument) + "```\n";
        };
    }

    private String renderOrRecordError(String name, Supplier<String> renderer) {
        try {
            return renderer.get();
        } catch (NoSuchElementException | UncheckedIOException e) {
            // The page lists the run's gaps, which then explain a missing row.
            if (e instanceof UncheckedIOException
                    || run.suite().results().describeGaps().isEmpty()) {
                errors.add(name + " lacks its data: " + e.getMessage());
            }
            return MISSING_DATA;
        }
    }

    static String runCommand(String arguments) {
        Invocation invocation = Invocation.of(arguments.split(" "));
        if (invocation.exitCode() != 0) {
            throw new IllegalStateException(arguments + " failed: " + invocation.err());
        }
        return invocation.out();
    }
}
