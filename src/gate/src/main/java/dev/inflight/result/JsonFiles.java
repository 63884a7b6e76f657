package dev.inflight.result;

import dev.inflight.page.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.BiConsumer;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** Reads and replaces JSON files. */
final class JsonFiles {
    static final ObjectMapper MAPPER = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private JsonFiles() {}

    /** Replaces the file atomically, so that a crash never leaves a truncated one. */
    static void write(Path file, Object value) throws IOException {
        Path temporaryFile = file.resolveSibling(file.getFileName() + ".tmp");
        Files.writeString(temporaryFile, Json.render(value));
        Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Streams a JMH file's entries, so that only one at a time is held as a tree. */
    static void forEachEntry(Path file, BiConsumer<Key, JsonNode> action) {
        OccurrenceCounter occurrences = new OccurrenceCounter();
        try (JsonParser parser = MAPPER.createParser(Files.newInputStream(file))) {
            JsonToken first = parser.nextToken();
            if (first != JsonToken.START_ARRAY) {
                throw new IllegalArgumentException(
                        first == null ? "the file is empty" : "not a JMH result, which is a JSON array");
            }
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                JsonNode entry = parser.readValueAsTree();
                action.accept(occurrences.assignOccurrence(RowParser.parseKey(entry)), entry);
            }
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("more follows the result; keep each result in its own file");
            }
        } catch (JacksonIOException e) {
            throw new IllegalArgumentException(file + ": cannot be read (" + e.getCause() + ")", e);
        } catch (JacksonException e) {
            boolean truncated = e instanceof UnexpectedEndOfInputException
                    || String.valueOf(e.getOriginalMessage()).contains("end-of-input");
            String location =
                    e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
            String cause =
                    truncated ? "the JSON is cut off" + location : "not JSON" + location + " (JMH needs -rf json)";
            throw new IllegalArgumentException(file + ": " + cause, e);
        } catch (IOException e) {
            throw new IllegalArgumentException(file + ": cannot be read (" + e + ")", e);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(file + ": " + e.getMessage(), e);
        }
    }
}
