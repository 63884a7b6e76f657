package dev.inflight.result;

import dev.inflight.page.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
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

    /**
     * Streams a JMH file's entries, so that only one at a time is held as a tree.
     *
     * <p>JMH omits control characters from parameters, so different rows can have equal keys, which are then numbered. It
     * writes a benchmark's rows consecutively, so any other repetition is a duplicate and keeps the same key.
     */
    static void forEachEntry(Path file, BiConsumer<Key, JsonNode> action) {
        try (JsonParser parser = MAPPER.createParser(Files.newInputStream(file))) {
            JsonToken first = parser.nextToken();
            if (first != JsonToken.START_ARRAY) {
                throw new IllegalArgumentException(
                        first == null ? "the file is empty" : "not a JMH result, which is a JSON array");
            }
            Map<Key, Integer> occurrences = new HashMap<>();
            String benchmark = "";
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                JsonNode entry = parser.readValueAsTree();
                Key key = RowParser.parseKey(entry);
                if (!key.benchmark().equals(benchmark) || key.params().isEmpty()) {
                    occurrences.clear();
                }
                benchmark = key.benchmark();
                action.accept(key.withOccurrence(occurrences.merge(key, 1, Integer::sum)), entry);
            }
            if (parser.nextToken() != null) {
                throw new IllegalArgumentException("more follows the result; keep each result in its own file");
            }
        } catch (IOException | JacksonException | IllegalArgumentException e) {
            throw createReadError(file, e);
        }
    }

    /** Names {@code file} and the cause in one line. */
    static IllegalArgumentException createReadError(Path file, Exception error) {
        String cause = switch (error) {
            case NoSuchFileException _ -> "no such file or directory";
            case JacksonIOException e -> "cannot be read (" + e.getCause() + ")";
            case IOException e -> "cannot be read (" + e + ")";
            case JacksonException e -> {
                boolean truncated = e instanceof UnexpectedEndOfInputException
                        || String.valueOf(e.getOriginalMessage()).contains("end-of-input");
                String location = e.getLocation() == null
                        ? ""
                        : " at line " + e.getLocation().getLineNr();
                String hint = file.toString().endsWith(".js") ? "" : " (JMH needs -rf json)";
                yield truncated ? "the JSON is cut off" + location : "not JSON" + location + hint;
            }
            default -> String.valueOf(error.getMessage());
        };
        return new IllegalArgumentException(file + ": " + cause, error);
    }
}
