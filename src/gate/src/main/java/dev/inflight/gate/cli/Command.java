package dev.inflight.gate.cli;

import dev.inflight.result.ResultFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command. It rejects bad input with an {@link IllegalArgumentException} whose message names the cause. */
public abstract class Command {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Returns the exit code. */
    protected abstract int run(PrintWriter out, PrintWriter err) throws IOException, InterruptedException;

    protected void printHelp(CommandLine line, PrintWriter out) throws IOException {
        line.usage(out);
    }

    /** Writes the page of {@code -o}, unless it is one of {@code inputs} or is named like a result. */
    static void writePage(Path page, String html, List<Path> inputs) throws IOException {
        for (Path input : inputs) {
            if (page.toString().endsWith(".json") || (Files.exists(page) && Files.isSameFile(page, input))) {
                throw new IllegalArgumentException("-o " + page + " could overwrite a result; name an .html file");
            }
        }
        ResultFile.checkWritable(page);
        Files.writeString(page, html);
    }

    protected static long checkRange(String option, long value, long max) {
        if (value < 1 || value > max) {
            throw new IllegalArgumentException(option + " must be from 1 to " + max + ", but was " + value);
        }
        return value;
    }

    /** Prefixes the message of a rejected value with {@code option}. */
    protected static <T> T parseOption(String option, Supplier<T> parse) {
        try {
            return parse.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(option + ": " + e.getMessage(), e);
        }
    }
}
