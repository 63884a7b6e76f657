package dev.inflight.publish;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Strategy;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a newcomer copies first. */
@Timeout(60)
class ReadmeIT {
    private static final Path README = Path.of("../README.md");

    @Test
    void theExamplePrintsWhatThePageSays(@TempDir Path directory) throws Exception {
        Path source = Files.writeString(
                directory.resolve("Example.java"), readCodeBlocks("java").getFirst());
        Path library = Path.of(Strategy.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

        Process example = new ProcessBuilder(java, "-cp", library.toString(), source.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();

        assertThat(new String(example.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .isEqualToNormalizingNewlines(readCodeBlocks("text").getFirst());
        assertThat(example.waitFor()).isZero();
    }

    @Test
    void theOtherExamplesCompile(@TempDir Path directory) throws IOException {
        List<String> examples = readCodeBlocks("java");
        Path source = Files.writeString(directory.resolve("Examples.java"), """
                import dev.inflight.*;
                import dev.inflight.http.*;
                import dev.inflight.redis.*;
                import java.net.http.*;
                import java.net.http.HttpResponse.BodyHandlers;
                HttpClient client;
                List<URI> uris;
                String download(URI uri) throws IOException { return ""; }
                void main() { %s }
                """.formatted(
                        String.join("", examples.subList(1, examples.size()))));

        assertThat(examples).hasSizeGreaterThan(1);
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-cp",
                                System.getProperty("benchmarks.jar"),
                                source.toString()))
                .isZero();
    }

    @Test
    void thePlanCommandRuns() throws IOException {
        assertThat(DocumentationGenerator.runCommand(
                        DocsIT.findMatches(README, "benchmarks.jar (plan .*)").getFirst()))
                .contains("pool");
    }

    private static List<String> readCodeBlocks(String language) throws IOException {
        return DocsIT.findMatches(README, "(?s)```" + language + "\n(.*?)```");
    }
}
