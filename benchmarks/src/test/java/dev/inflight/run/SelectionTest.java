package dev.inflight.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.bench.OverheadBenchmark;
import dev.inflight.contender.ApiVariant;
import dev.inflight.contender.Contender;
import dev.inflight.suite.BenchmarkCase;
import dev.inflight.suite.Preset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.profile.ProfilerFactory;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.ProfilerConfig;

class SelectionTest {
    @Test
    void benchmarksEveryRegisteredContender() {
        assertThat(selectRows(Preset.DEFAULT, "StrategyBenchmark"))
                .extracting(BenchmarkCase::getContenderId)
                .containsExactlyInAnyOrderElementsOf(Contender.listStrategies().stream()
                        .map(Contender::getId)
                        .toList());
        assertThat(selectRows(Preset.FULL))
                .extracting(BenchmarkCase::getContenderId)
                .containsAll(
                        Contender.listPeers().stream().map(Contender::getId).toList());
    }

    @Test
    void fullPresetMeasuresQueuedSingleCallsAndTheLowerBound() {
        assertThat(selectRows(Preset.FULL, "bench.Overhead"))
                .extracting(BenchmarkCase::getContenderId)
                .contains(ApiVariant.CALL.getId(), OverheadBenchmark.LOWER_BOUND);
    }

    @Test
    void smokePresetRunsEveryBenchmarkClass() {
        assertThat(selectRows(Preset.SMOKE).stream()
                        .map(BenchmarkCase::benchmark)
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(
                        createSelection(Preset.SMOKE).getBenchmarks());
    }

    @Test
    void aClassWithoutPresetRowsRunsByName() {
        assertThat(selectRows(Preset.DEFAULT)).noneMatch(row -> row.benchmark().contains("Http"));
        assertThat(selectRows(Preset.DEFAULT, "Http")).isNotEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"DEFAULT", "FULL"})
    void annotationsAreTheTimingThatRuns(Preset preset) {
        Selection selection = createSelection(preset, "bench.Overhead");
        ForkSchedule schedule = ForkSchedule.of(selection, new Shard(1, 1));
        Options fork = ForkOptions.of(selection, schedule.getForks().getFirst());

        assertThat(schedule.rows())
                .extracting(DurationEstimate::forkCount)
                .containsOnly(OverheadBenchmark.class.getAnnotation(Fork.class).value());
        assertThat(List.of(
                        fork.getWarmupIterations(),
                        fork.getWarmupTime(),
                        fork.getMeasurementIterations(),
                        fork.getMeasurementTime()))
                .noneMatch(override -> override.hasValue());
    }

    @Test
    void enablesPreviewFeaturesOnlyForTheContenderThatNeedsThem() {
        Selection selection = createSelection(Preset.DEFAULT, "Peer");

        assertThat(ForkSchedule.of(selection, new Shard(1, 1)).getForks())
                .filteredOn(fork -> ForkOptions.of(selection, fork)
                        .getJvmArgsPrepend()
                        .get()
                        .contains("--enable-preview"))
                .extracting(fork -> fork.estimate().row().getContenderId())
                .containsOnly("structuredTaskScope");
    }

    @Test
    void commandLineOverridesThePreset() {
        String[] arguments = {"StrategyBenchmark.pool$", "-p", "limit=7", "-p", "distribution=pareto", "-f", "4"};
        Selection smoke = createSelection(Preset.SMOKE, arguments);

        assertThat(smoke.getRows())
                .singleElement()
                .hasToString("StrategyBenchmark pool distribution=pareto limit=7 operations=100");
        assertThat(smoke.estimateDuration(smoke.getRows().getFirst()).forkCount())
                .isEqualTo(4);
        assertThat(smoke.arguments().options().getWarmupTime().get()).hasToString("30 ms");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-f=4", "--f=4", "-f4"})
    void everyFormOfAnOptionOverridesTheSmokePreset(String option) {
        assertThat(createSelection(Preset.SMOKE, option)
                        .arguments()
                        .options()
                        .getForkCount()
                        .get())
                .isEqualTo(4);
    }

    @Test
    void aForkRunsOneBenchmarkAndWritesNoResultFile() {
        Selection selection =
                createSelection(Preset.DEFAULT, "Peer", "StrategyBenchmark", "-rf", "csv", "-rff=out.csv");
        Options fork = ForkOptions.of(
                selection,
                ForkSchedule.of(selection, new Shard(1, 1)).getForks().getFirst());

        assertThat(fork.getIncludes()).singleElement().asString().startsWith("^");
        assertThat(List.of(fork.getResult(), fork.getResultFormat())).noneMatch(option -> option.hasValue());
    }

    @Test
    void jmhCanLoadAForksProfilers() throws ProfilerException {
        Selection selection = createSelection(Preset.DEFAULT, "bench.Overhead");
        Options fork = ForkOptions.of(
                selection,
                ForkSchedule.of(selection, new Shard(1, 1)).getForks().getFirst());

        assertThat(fork.getProfilers()).hasSize(2);
        for (ProfilerConfig profiler : fork.getProfilers()) {
            assertThat(ProfilerFactory.getProfilerOrException(profiler)).isNotNull();
        }
    }

    @Test
    void shardsSplitTheRunWithoutSplittingAScenario() {
        List<BenchmarkCase> rows = selectRows(Preset.FULL);
        List<List<BenchmarkCase>> shards = IntStream.rangeClosed(1, 4)
                .mapToObj(index -> new Shard(index, 4).selectRows(rows))
                .toList();
        assertThat(shards.stream().flatMap(List::stream)).containsExactlyInAnyOrderElementsOf(rows);
        assertThat(shards.stream()
                        .flatMap(shard -> shard.stream()
                                .map(BenchmarkCase::getScenarioKey)
                                .distinct()))
                .doesNotHaveDuplicates();
        assertThat(shards).noneMatch(List::isEmpty);
    }

    @Test
    void defaultPresetSizesJobsByTheLimit() {
        assertThat(selectRows(Preset.DEFAULT))
                .filteredOn(row -> row.getContenderId().equals("window"))
                .allMatch(row -> row.getIntParam("operations") >= 20 * row.getIntParam("limit"))
                .extracting(row -> row.getParam("distribution") + " " + row.getParam("limit"))
                .contains("lognormal 20", "pareto 20", "pareto 100");
    }

    @Test
    void aValueRunsOnlyInTheBenchmarksThatAcceptIt() {
        assertThat(selectRows(Preset.DEFAULT, "Peer|Overhead", "-p", "contender=baseline"))
                .extracting(row -> row.descriptor().getClassName())
                .containsOnly("OverheadBenchmark");
    }

    /** A misspelt value in a sweep would otherwise fail in a fork, late in the published run. */
    @ParameterizedTest
    @EnumSource
    void presetsHaveOnlyValidValues(Preset preset) {
        for (BenchmarkCase row : selectRows(preset)) {
            row.params()
                    .forEach((name, value) -> assertThat(row.descriptor().findError(name, value))
                            .as("%s", row)
                            .isEmpty());
        }
    }

    private static List<BenchmarkCase> selectRows(Preset preset, String... arguments) {
        return createSelection(preset, arguments).getRows();
    }

    private static Selection createSelection(Preset preset, String... arguments) {
        return Selection.parse(preset, List.of(arguments));
    }
}
