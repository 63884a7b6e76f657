package dev.inflight.correctness;

import static dev.inflight.correctness.TraitVerifier.LIMIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.contender.Contender;
import dev.inflight.contender.ExtendedAdapters;
import dev.inflight.contender.Runner;
import dev.inflight.contender.Trait;
import dev.inflight.contender.TraitFootnote;
import dev.inflight.simulation.Timeline;
import dev.inflight.testing.Await;
import dev.inflight.testing.ChildJvm;
import dev.inflight.testing.ManualOperation;
import dev.inflight.workload.Delays;
import dev.inflight.workload.Distribution;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Verifies every contender's result order and limit, and the presence or absence of each trait that it declares. */
class ContenderIT {
    private static final int COMPLETED_STAGE_COUNT = 5000;

    /** The contenders that need no JVM option. */
    static Stream<Contender> listContenders() {
        return Arrays.stream(Contender.values())
                .filter(contender -> contender.getJvmOptions().isEmpty());
    }

    @ParameterizedTest
    @MethodSource("listContenders")
    void keepsOrderAndReachesButNeverExceedsTheLimit(Contender contender) {
        verifyOrderAndLimit(contender, openTimed(contender));
    }

    static Stream<Arguments> listTraits() {
        return listContenders()
                .flatMap(contender -> Arrays.stream(Trait.values()).map(trait -> Arguments.of(contender, trait)));
    }

    @ParameterizedTest
    @MethodSource("listTraits")
    void behavesAsDeclared(Contender contender, Trait trait) {
        new TraitVerifier(contender, openExtended(contender)).verify(trait, contender.has(trait));
    }

    static Stream<Contender> listExtendedPeers() {
        return listContenders().filter(ExtendedAdapters::hasAdapter);
    }

    @ParameterizedTest
    @MethodSource("listExtendedPeers")
    void theExtendedAdapterKeepsOrderAndLimit(Contender peer) {
        verifyOrderAndLimit(peer, openExtended(peer));
    }

    static Stream<Arguments> listExtendedTraits() {
        return listExtendedPeers()
                .flatMap(peer -> Arrays.stream(Trait.values())
                        .filter(trait -> peer.findFootnote(trait).equals(Optional.of(TraitFootnote.ADAPTER)))
                        .map(trait -> Arguments.of(peer, trait)));
    }

    @ParameterizedTest
    @MethodSource("listExtendedTraits")
    void theTimedFormLacksTheTraitsOfTheExtendedAdapter(Contender peer, Trait trait) {
        new TraitVerifier(peer, openTimed(peer)).verify(trait, false);
    }

    @ParameterizedTest
    @MethodSource("listContenders")
    void hangsOnCompletedStagesOnlyIfDeclared(Contender contender) throws IOException {
        if (contender.hangsOnCompletedStages()) {
            // An overflow can break the JDK's class initializers, and Surefire then drops every result and passes.
            // It can also truncate a line of the contender's own output, so the lines are joined.
            assertThat(String.join("", ChildJvm.runAndReadOutput(OverflowingJob.class, contender.name())))
                    .containsSubsequence("succeeded=true", "succeeded=false");
            return;
        }
        List<Integer> inputs = ManualOperation.createInputs(COMPLETED_STAGE_COUNT);
        try (BackgroundJob job = new BackgroundJob(openTimed(contender), inputs, CompletableFuture::completedFuture)) {
            Await.waitUntil("run returns", job.runInvocation::isDone);
            assertThat(job.completesWith(getExpectedResults(contender, COMPLETED_STAGE_COUNT), Await.TIMEOUT))
                    .isTrue();
        }
    }

    /** The short job is the control, and loads the classes that are needed after the long one has overflowed. */
    static final class OverflowingJob {
        static void main(String[] args) throws Exception {
            Runner runner = openTimed(Contender.valueOf(args[0]));
            for (int count : new int[] {40, COMPLETED_STAGE_COUNT}) {
                CompletableFuture<?> job =
                        runner.run(ManualOperation.createInputs(count), CompletableFuture::completedFuture);
                System.out.println(
                        job.isDone() && !job.isCompletedExceptionally() ? "succeeded=true" : "succeeded=false");
            }
        }
    }

    static Stream<Contender> listNonBlockingPeers() {
        return Contender.listPeers().stream().filter(peer -> peer.has(Trait.NON_BLOCKING));
    }

    @ParameterizedTest
    @MethodSource("listNonBlockingPeers")
    void hasTheStartTimesOfItsDeclaredSchedule(Contender peer) {
        Delays delays = Delays.draw(Distribution.LOGNORMAL.getLatency(), 200, 7);
        assertThat(Timeline.of(peer, delays, 10, Duration.ZERO).calls())
                .isEqualTo(Timeline.of(peer.getSchedule(), delays, 10, Duration.ZERO)
                        .calls());
    }

    static Stream<Contender> listContendersWithJvmOptions() {
        return Arrays.stream(Contender.values())
                .filter(contender -> !contender.getJvmOptions().isEmpty());
    }

    @ParameterizedTest
    @MethodSource("listContendersWithJvmOptions")
    void passesInAJvmWithItsOptions(Contender contender) throws IOException {
        contender.findSkipReason().ifPresent(reason -> Assumptions.abort(contender.getId() + " " + reason));
        assertThat(ChildJvm.runAndReadOutput(contender.getJvmOptions(), ForkedContract.class, contender.name()))
                .endsWith("passed");
    }

    static final class ForkedContract {
        static void main(String[] args) throws IOException {
            Contender contender = Contender.valueOf(args[0]);
            ContenderIT test = new ContenderIT();
            test.keepsOrderAndReachesButNeverExceedsTheLimit(contender);
            test.hangsOnCompletedStagesOnlyIfDeclared(contender);
            for (Trait trait : Trait.values()) {
                test.behavesAsDeclared(contender, trait);
            }
            System.out.println("passed");
        }
    }

    private static void verifyOrderAndLimit(Contender contender, Runner runner) {
        int inputCount = OrderAndLimitContract.INPUT_COUNT;
        OrderAndLimitContract.verify(
                runner,
                Math.min(inputCount, contender.getMaxInFlight(LIMIT)),
                getExpectedResults(contender, inputCount),
                Await.TIMEOUT);
    }

    private static List<Integer> getExpectedResults(Contender contender, int inputCount) {
        return ManualOperation.createInputs(contender.keepsResults() ? inputCount : 0);
    }

    private static Runner openTimed(Contender contender) {
        return contender.open(Subject.createSettings(LIMIT));
    }

    private static Runner openExtended(Contender contender) {
        return ExtendedAdapters.openRunner(contender, Subject.createSettings(LIMIT));
    }
}
