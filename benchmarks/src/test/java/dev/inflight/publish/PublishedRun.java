package dev.inflight.publish;

import dev.inflight.result.JmhResults;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.Sweep;
import dev.inflight.view.ResultRow;
import dev.inflight.view.Scenario;
import dev.inflight.view.SuiteResults;
import java.nio.file.Path;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * Selects from the published run with a query: a benchmark's class name, followed by filters such as {@code
 * limit=20,100}. Each method throws {@link NoSuchElementException} if no row matches.
 */
record PublishedRun(SuiteResults suite) {
    static PublishedRun read(Path file) {
        return new PublishedRun(SuiteResults.of(JmhResults.read(file)));
    }

    List<Scenario> selectScenarios(String query) {
        List<String> terms = List.of(query.split(" "));
        List<String> filters = terms.subList(1, terms.size());
        List<Scenario> scenarios = suite.scenarios().stream()
                .filter(scenario -> scenario.descriptor().getClassName().equals(terms.getFirst()))
                .map(scenario -> new Scenario(
                        scenario.descriptor(),
                        scenario.rows().stream()
                                .filter(row -> filters.stream().allMatch(filter -> matchesFilter(row, filter)))
                                .toList()))
                .filter(scenario -> !scenario.rows().isEmpty())
                .toList();
        if (scenarios.isEmpty()) {
            throw new NoSuchElementException("no row matches " + query);
        }
        return scenarios;
    }

    /** Returns the largest scenario that matches. */
    Scenario selectScenario(String query) {
        return selectScenarios(query).getFirst();
    }

    private static boolean matchesFilter(ResultRow row, String filter) {
        String[] nameAndValues = filter.split("=", 2);
        String actual = switch (nameAndValues[0]) {
            case BenchmarkCase.CONTENDER -> row.getContenderId();
            case Sweep.METHOD -> row.benchmarkCase().getMethod();
            default -> row.getParam(nameAndValues[0]);
        };
        return List.of(nameAndValues[1].split(",")).contains(actual);
    }
}
