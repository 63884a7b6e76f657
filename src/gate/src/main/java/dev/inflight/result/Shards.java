package dev.inflight.result;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Checks that the files of a directory are the shards of one run. */
final class Shards {
    private Shards() {}

    static List<String> findProblems(List<RunRecord> runs) {
        List<RunRecord> shards = runs.stream().filter(run -> run.shards() > 1).toList();
        List<String> problems = new ArrayList<>();
        checkEqual("commits", runs, run -> getProperty(run, "commit"), problems);
        checkEqual("presets", shards, run -> getProperty(run, "preset"), problems);
        checkEqual("JDKs", shards, run -> getProperty(run, "jdk").replaceFirst("\\D.*", ""), problems);
        checkEqual("numbers of shards", shards, run -> String.valueOf(run.shards()), problems);
        long presentCount = shards.stream().map(RunRecord::shard).distinct().count();
        if (!shards.isEmpty() && presentCount < shards.getFirst().shards()) {
            problems.add("the directory holds " + presentCount + " of "
                    + shards.getFirst().shards() + " shards");
        }
        return problems;
    }

    private static void checkEqual(
            String description, List<RunRecord> runs, Function<RunRecord, String> value, List<String> problems) {
        Set<String> values =
                runs.stream().map(value).filter(text -> !text.isEmpty()).collect(Collectors.toCollection(TreeSet::new));
        if (values.size() > 1) {
            problems.add("the directory mixes runs with different " + description + ": " + String.join(", ", values));
        }
    }

    private static String getProperty(RunRecord run, String name) {
        return run.environment().getOrDefault(name, "");
    }
}
