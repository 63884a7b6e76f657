package dev.inflight.jmh;

import dev.inflight.result.Key;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;

/** JMH's command-line arguments, as given and as parsed. */
public record JmhArguments(List<String> words, CommandLineOptions options) {
    public static JmhArguments parse(List<String> words) {
        try {
            CommandLineOptions options = new CommandLineOptions(words.toArray(String[]::new));
            Stream.concat(options.getIncludes().stream(), options.getExcludes().stream())
                    .forEach(JmhArguments::compilePattern);
            return new JmhArguments(List.copyOf(words), options);
        } catch (CommandLineOptionException e) {
            throw new IllegalArgumentException(e.getMessage() + "; -h lists the options", e);
        }
    }

    /** Rejects a malformed {@code regex} in one line. */
    public static Pattern compilePattern(String regex) {
        try {
            return Pattern.compile(regex);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException("'" + regex + "' is not a regular expression: " + e.getDescription(), e);
        }
    }

    /** JMH offers no way to list them. */
    public List<String> getParameterNames() {
        return IntStream.range(1, words.size())
                .filter(index -> words.get(index - 1).equals("-p"))
                .mapToObj(index -> words.get(index).replaceFirst("=.*", ""))
                .toList();
    }

    /** The arguments without these options and their values. */
    public List<String> removeOptions(Set<String> names) {
        List<String> kept = new ArrayList<>();
        for (int index = 0; index < words.size(); index++) {
            if (names.contains(words.get(index))) {
                index++;
            } else if (!names.contains(words.get(index).replaceFirst("=.*", ""))) {
                kept.add(words.get(index));
            }
        }
        return kept;
    }

    /** The same options for one benchmark, instead of the user's patterns. */
    public JmhArguments selectBenchmark(String benchmark) {
        List<String> narrowed = new ArrayList<>(words);
        options.getIncludes().forEach(narrowed::remove);
        narrowed.addFirst(Key.toRegex(benchmark));
        return parse(narrowed);
    }
}
