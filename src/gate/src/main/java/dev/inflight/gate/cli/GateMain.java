package dev.inflight.gate.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Unmatched;

/** The command line of the standalone gate jar. */
public final class GateMain {
    private GateMain() {}

    public static void main(String[] args) {
        CommandRunner.runAndExit(args, GateMain::getCommand);
    }

    /** Returns the gate's command of that name. */
    public static Optional<Command> findCommand(String name) {
        return switch (name) {
            case "compare" -> Optional.of(new CompareCommand());
            case "ab" -> Optional.of(new AbCommand());
            case "trend" -> Optional.of(new TrendCommand());
            case "report" -> Optional.of(new JmhReportCommand());
            default -> Optional.empty();
        };
    }

    static Command getCommand(String name) {
        return findCommand(name).orElseGet(UsageCommand::new);
    }

    @CommandLine.Command(
            name = "gate",
            customSynopsis = {
                "compare BASE NEW              judge two JMH results",
                "       ab BASE.jar NEW.jar           run two JMH jars and judge them",
                "       trend FILE...                 find new regressions in a history",
                "       report RESULTS -o FILE.html   write a page for any JMH results"
            },
            description = "COMMAND --help lists the options of a command.")
    private static final class UsageCommand extends Command {
        @Unmatched
        List<String> arguments = new ArrayList<>();

        @Override
        protected int run(PrintWriter out, PrintWriter err) {
            throw new IllegalArgumentException("the command must be compare, ab, trend or report, but was '"
                    + (arguments.isEmpty() ? "" : arguments.getFirst()) + "'");
        }
    }
}
