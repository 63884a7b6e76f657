package dev.inflight.gate;

import dev.inflight.result.HomeDirectoryRedactor;
import dev.inflight.result.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Commands to paste into a POSIX shell. */
final class ShellCommands {
    private ShellCommands() {}

    static String formatRerun(Finding finding, String jar) {
        Key key = finding.key();
        List<String> arguments = new ArrayList<>(List.of("java", "-jar", jar, Key.toRegex(key.benchmark())));
        arguments.addAll(key.createOptions(_ -> key.occurrence() == 1));
        if (finding.metric().jmhName().startsWith("gc.")) {
            arguments.addAll(List.of("-prof", "gc"));
        }
        return arguments.stream().map(ShellCommands::quoteWithHomeVariable).collect(Collectors.joining(" "));
    }

    static String quoteArgument(String text) {
        return text.matches("[\\w=./:+-]*") ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    /** A shell expands {@code $HOME} anywhere in an argument, and a tilde only at its start. */
    private static String quoteWithHomeVariable(String argument) {
        return HomeDirectoryRedactor.splitAtHomeDirectories(argument).stream()
                .map(ShellCommands::quoteArgument)
                .collect(Collectors.joining("\"$HOME\""));
    }
}
