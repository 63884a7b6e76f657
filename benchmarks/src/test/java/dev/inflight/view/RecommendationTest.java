package dev.inflight.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Scheduling;
import dev.inflight.page.Text;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecommendationTest {
    @TempDir
    Path directory;

    @Test
    void oneSlowForkDoesNotChangeTheAnswer() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().scaleForks("pool", 1.1, 1, 1)))
                .contains("Use a pool", "inflight's pool finished")
                .containsPattern("Undecided: .*RxJava")
                .containsPattern("Slower, at 3.*window")
                .doesNotContainPattern("(Tied|Slower).*[:,] pool[,.]");
    }

    @Test
    void explainsEachScheduleThatItNames() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().scaleForks("pool", 0.9)))
                .contains(Scheduling.CHAIN.getDescription(), Scheduling.WINDOW.getDescription());
    }

    @Test
    void aPoolThatIsSlowInEveryForkLosesToAPeer() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().scaleForks("pool", 1.2, 1.2, 1.2)))
                .contains("Use a pool", "RxJava flatMapMaybe by index finished")
                .containsPattern("Slower, at 1.20× its time: pool")
                .contains("inflight's pool took 1.20×", "does not recommend it")
                .doesNotContain("Strategy.pool")
                .doesNotContainPattern("Tied.* pool");
    }

    @Test
    void doesNotRecommendOurPoolIfItsRowFailed() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().retainContenders("rxFlatMap", "window")))
                .contains("Use a pool", "inflight's pool has no result")
                .doesNotContain("Strategy.pool");
    }

    @Test
    void aRowThatIsTooWideToDecideIsNoTie() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().scaleForks("chain", 0.8, 1, 1.3)))
                .containsPattern("Tied with it: .*RxJava")
                .contains("Undecided: chain");
    }

    @Test
    void recommendsNothingWithoutAPool() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().retainContenders("window", "batches", "allAtOnce")))
                .contains("No pool ran", "3.3")
                .doesNotContain("Use ", "Strategy.pool");
    }

    @Test
    void recommendsAPoolOnlyIfItBeatSomething() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().retainContenders("pool")))
                .contains("Only pool")
                .doesNotContain("Use ");
        assertThat(renderRecommendation(
                        new ReleasedRun().retainContenders("pool", "chain").scaleForks("pool", 1.1, 1, 1)))
                .doesNotContain("Use ");
        assertThat(renderRecommendation(
                        new ReleasedRun().retainContenders("pool", "window").scaleForks("pool", 9, 9, 9)))
                .contains("window beat every pool")
                .doesNotContain("Use ");
    }

    @Test
    void oneForkSeparatesOnlyLargeDifferences() throws IOException {
        assertThat(renderRecommendation(new ReleasedRun().scaleForks("pool", 0.9)))
                .contains("Use a pool", "one fork has no interval")
                .containsPattern("Undecided: chain")
                .containsPattern("Slower.*window");
    }

    private String renderRecommendation(ReleasedRun run) throws IOException {
        Recommendation recommendation = Recommendation.of(SuiteResults.of(run.saveAs(directory.resolve("run.json"))))
                .orElseThrow();
        return Text.render(recommendation.createSummary()) + Text.render(recommendation.createEvidence());
    }
}
