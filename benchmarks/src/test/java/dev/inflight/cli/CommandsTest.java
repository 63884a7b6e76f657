package dev.inflight.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class CommandsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    -p limit=0                     | limit must be a whole number from 1
                    -p distribution=normal         | constant, uniform, exponential, lognormal, pareto, stalls
                    -p contender=akka              | reactorFlatMap
                    -p limt=5                      | , but was 'limt'
                    -rff pom.xml/out.json          | is not a writable
                    -rff src                       | not a writable file
                    -prof nothing                  | -lprof lists them
                    -bs 3                          | use -p operations=N
                    -opi 5                         | use -p operations=N
                    -t 2                           | -t and -tg must be 1
                    -t max --dry-run               | -t and -tg must be 1
                    -tg 2                          | -t and -tg must be 1
                    -bm thrpt                      | one of avgt, sample and ss
                    -bm all                        | one of avgt, sample and ss
                    -bm avgt,ss                    | one of avgt, sample and ss
                    --budget soon                  | --budget: 'soon' is not a duration
                    -f many                        | -h lists the options
                    --preset quick                 | --preset
                    --shard 3/2                    | K from 1 to N
                    comapre a b c -e .             | no benchmark matches
                    pool(                          | not a regular expression
                    compare pom.xml                | NEW
                    compare pom.xml pom.xml        | pom.xml: not JSON
                    compare a b --threshold -1     | the threshold must be
                    ab none.jar pom.xml --out target | none.jar: no such file
                    ab pom.xml pom.xml --out target  | pom.xml: not a jar
                    report none.json -o x.html     | none.json: no such file
                    timeline --delays 1s,,2s       | --delays: '' is not a duration
                    timeline --limit 0             | --limit must be from 1
                    timeline --seed 3              | need a --distribution
                    plan --calls 10000001 --limit 5 --latency x              | --calls must be from 1 to 10000000
                    plan --calls 9 --limit 5 --latency none.csv              | none.csv: no such file
                    plan --calls 9 --limit 5 --latency p50=9,p99=1           | percentiles cannot fall
                    plan --calls 9 --limit 5 --latency p50=1,p99=9 --rate 0/s | --rate must be above 0
                    plan --calls 9 --limit 5 --latency 80ms                  | as in p50=80ms,p99=1.2s
                    plan --calls 9 --limit 5 --latency p50=1,p99=9 --budget 9/s | --budget and --weight go together
                    plan --calls 9 --limit 5 --latency p50=1,p99=9 --budget 9/s --weight 10 | at most the budget of 9
                    """)
    void badInputGetsOneLineAndExitTwo(String line, String cause) {
        Invocation rejected = Invocation.of(line.split(" "));
        assertThat(rejected.err()).hasLineCount(1).startsWith("inflight: ").contains(cause);
        assertThat(rejected.out()).isEmpty();
        assertThat(rejected.exitCode()).isEqualTo(2);
    }

    @Test
    void timelineGivesStartTimesAsJson() throws IOException {
        JsonNode window = Invocation.of("timeline", "--delays", "1s,10,10ms", "--limit", "2", "--format", "json")
                .json()
                .path("strategies")
                .path(4);
        assertThat(window)
                .hasToString(
                        "{\"strategy\":\"window\",\"makespanMillis\":1010,\"peak\":2,\"startsMillis\":[0,0,1000]}");
    }

    @Test
    void timelineDrawsBySeed() {
        String[] args = {"timeline", "--distribution", "pareto", "--seed", "2", "--format", "svg"};
        String picture = Invocation.of(args).out();
        assertThat(Invocation.of(args).out()).isEqualTo(picture).startsWith("<svg");
        args[4] = "3";
        assertThat(Invocation.of(args).out()).isNotEqualTo(picture);
    }

    @Test
    void planGivesItsReadingAndItsForecastAsJson() throws IOException {
        JsonNode plan = Invocation.of(
                        "plan --calls 61 --latency p50=0.5s,p99=500 --limit 5 --rate 60/min --format json".split(" "))
                .json();
        assertThat(plan.at("/latency/p50Millis").asDouble()).isEqualTo(500);
        assertThat(plan.at("/strategies/0/strategy").asString("")).isEqualTo("pool");
        assertThat(plan.at("/strategies/0/medianSeconds").asDouble()).isEqualTo(60.5);
        assertThat(plan.at("/binds").asString("")).isEqualTo("rate");
        assertThat(plan.at("/smallestLimit").asInt()).isOne();
    }

    @Test
    void benchmarksAreListedAsJmhListsThem() {
        assertThat(Invocation.of("-lp", "PeerBenchmark").out())
                .startsWith("Benchmarks:")
                .contains("dev.inflight.bench.PeerBenchmark.job", "param \"contender\" = {pool, reactor");
    }
}
