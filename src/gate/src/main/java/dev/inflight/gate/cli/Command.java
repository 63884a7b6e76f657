package dev.inflight.gate.cli;

import java.io.IOException;
import java.io.PrintWriter;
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

    protected static int checkRange(String option, long value, int max) {
        if (value < 1 || value > max) {
            throw new IllegalArgumentException(option + " must be from 1 to " + max + ", but was " + value);
        }
        return (int) value;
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
