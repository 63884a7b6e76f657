package dev.inflight.publish;

import dev.inflight.page.Block;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The tables in {@code results/} that simulations write. Their cells contain no tab or line break. */
final class TsvFile {
    private TsvFile() {}

    static Block.Table readTable(Path file) {
        try {
            List<List<String>> lines = Files.readAllLines(file).stream()
                    .map(line -> List.of(line.split("\t", -1)))
                    .toList();
            return new Block.Table(lines.getFirst(), lines.subList(1, lines.size()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
