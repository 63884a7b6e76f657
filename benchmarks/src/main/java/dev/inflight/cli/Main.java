package dev.inflight.cli;

import dev.inflight.gate.cli.Command;
import dev.inflight.gate.cli.CommandRunner;
import dev.inflight.gate.cli.GateMain;
import dev.inflight.gate.cli.JmhReportCommand;
import dev.inflight.view.HtmlReport;
import java.io.PrintWriter;

/** The command line, as a function of its arguments and two writers. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        CommandRunner.runAndExit(args, Main::getCommand);
    }

    /** Returns the exit code. */
    public static int run(String[] args, PrintWriter out, PrintWriter err) {
        return CommandRunner.run(args, Main::getCommand, out, err);
    }

    private static Command getCommand(String name) {
        return switch (name) {
            case "report" -> new JmhReportCommand(HtmlReport::render);
            case "timeline" -> new TimelineCommand();
            case "plan" -> new PlanCommand();
            default -> GateMain.findCommand(name).orElseGet(RunCommand::new);
        };
    }
}
