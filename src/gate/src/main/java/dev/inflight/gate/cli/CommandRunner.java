package dev.inflight.gate.cli;

import dev.inflight.page.Text;
import dev.inflight.result.HomeDirectoryRedactor;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import picocli.CommandLine;

/** The command line, as a function of its arguments and two writers. */
public final class CommandRunner {
    static final int ERROR_EXIT_CODE = 2;

    private CommandRunner() {}

    /** Runs a command on the standard streams and exits with its code. */
    public static void runAndExit(String[] args, Function<String, Command> getCommand) {
        // JMH formats its own tables and CSV in the default locale.
        Locale.setDefault(Locale.ROOT);
        System.exit(run(
                args,
                getCommand,
                new PrintWriter(System.out, true, StandardCharsets.UTF_8),
                new PrintWriter(System.err, true, StandardCharsets.UTF_8)));
    }

    /** Returns the exit code. */
    public static int run(String[] args, Function<String, Command> getCommand, PrintWriter out, PrintWriter err) {
        int exitCode;
        try {
            exitCode = dispatchCommand(args, getCommand, out, err);
        } catch (CommandLine.ParameterException | IllegalArgumentException e) {
            exitCode = reportError(String.valueOf(e.getMessage()), err);
        } catch (IOException | UncheckedIOException | InterruptedException e) {
            exitCode = reportError(e.toString(), err);
        } catch (OutOfMemoryError e) {
            exitCode = reportError("this input needs a larger heap; give java -Xmx", err);
        } catch (RuntimeException | Error e) {
            // Uncaught, it would exit with 1, which means a regression.
            String location = e.getStackTrace().length == 0 ? "" : " at " + e.getStackTrace()[0];
            exitCode = reportError("a bug in inflight, not a verdict: " + e + location, err);
        }
        return out.checkError() ? reportError("cannot write to standard output", err) : exitCode;
    }

    private static int dispatchCommand(
            String[] args, Function<String, Command> getCommand, PrintWriter out, PrintWriter err)
            throws IOException, InterruptedException {
        // Not picocli's subcommands: the default command's arguments are JMH's, and only one command need be loaded.
        String name = args.length == 0 ? "" : args[0];
        Command command = getCommand.apply(name);
        CommandLine line = new CommandLine(command)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setPosixClusteredShortOptionsAllowed(false)
                .setExpandAtFiles(false);
        line.parseArgs(line.getCommandName().equals(name) ? Arrays.copyOfRange(args, 1, args.length) : args);
        if (line.isUsageHelpRequested()) {
            command.printHelp(line, out);
            return 0;
        }
        return command.run(out, err);
    }

    private static int reportError(String cause, PrintWriter err) {
        err.println("inflight: " + Text.toSingleLine(HomeDirectoryRedactor.redact(cause)));
        return ERROR_EXIT_CODE;
    }
}
