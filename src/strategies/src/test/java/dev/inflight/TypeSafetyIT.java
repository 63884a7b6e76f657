package dev.inflight;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the compiler accepts and rejects in a user's program. */
class TypeSafetyIT {
    @SuppressWarnings("InlineFormatString") // compileStatement would be hard to read with it inline.
    private static final String PROGRAM = """
            import module java.base;
            import dev.inflight.*;

            abstract class Program {
                record SdkHeaders(Map<String, List<String>> map) {}

                abstract CompletableFuture<SdkHeaders> fetch(URI uri);

                abstract void upload(URI uri) throws IOException;

                void run(List<URI> uris, Path path, Writer writer) {
                    %s;
                }
            }
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Strategy.pool(1).forEachOutcome(uris, this::fetch, outcome -> outcome.input().getHost())",
                "Strategy.pool(1).mapOutcomes(uris, this::fetch).join().failures().getFirst().input().getHost()",
                "Strategy.pool(1).map(uris, this::fetch).ledger().join().finished().getFirst().input().getHost()",
                "Strategy.pool(1).forEach(uris, Blocking.ofVoid(this::upload))",
                "Strategy.pool(1).forEach(uris, Operations.withRateLimitHeaders(this::fetch, SdkHeaders::map))",
                "Strategy.pool(1).withCheckpoint(path, URI::toString, writer::flush).forEach(uris, this::fetch)"
            })
    void compiles(String statement) throws IOException {
        assertThat(compileStatement(statement)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Operations.withRateLimitHeaders(this::fetch, (SdkHeaders headers) -> headers) | withRateLimitHeaders",
                "Strategy.pool(1).withCheckpoint(path, URI::toString) | withCheckpoint"
            })
    void doesNotCompile(String statement, String methodName) throws IOException {
        assertThat(compileStatement(statement)).contains("1 error", methodName);
    }

    /** Returns the compiler's messages. */
    private String compileStatement(String statement) throws IOException {
        Path source = Files.writeString(directory.resolve("Program.java"), PROGRAM.formatted(statement));
        var messages = new ByteArrayOutputStream();
        ToolProvider.getSystemJavaCompiler().run(null, null, messages, "-proc:none", source.toString());
        return messages.toString(UTF_8);
    }
}
