package dev.inflight.latency;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.function.Consumer;

/** Reads a line-oriented format, and adds the line number to its parser's errors. */
final class LineReader {
    private LineReader() {}

    static void forEachLine(BufferedReader reader, Consumer<String> parseLine) throws IOException {
        long lineNumber = 0;
        for (String line = reader.readLine(); line != null; line = reader.readLine()) {
            lineNumber++;
            try {
                parseLine.accept(line);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("line " + lineNumber + ": " + e.getMessage(), e);
            }
        }
    }
}
