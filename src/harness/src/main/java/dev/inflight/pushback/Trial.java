package dev.inflight.pushback;

import dev.inflight.ThrottledException;
import dev.inflight.workload.SimulatedClock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One limiter that knows nothing yet, on one fresh server, for one job. */
public final class Trial {
    /** The library would log each long pause. The field keeps the logger's level from being collected. */
    private static final Logger LIBRARY_LOGGER = Logger.getLogger("dev.inflight");

    private final Scenario scenario;
    private final ScaledClock clock;
    private final Server server;
    private final List<Client> clients;

    private Trial(Client.Factory limiter, Scenario scenario, int clientCount, ScaledClock clock) {
        LIBRARY_LOGGER.setLevel(Level.OFF);
        this.scenario = scenario;
        this.clock = clock;
        server = new Server(scenario, clock);
        clients = Stream.generate(() -> limiter.open(scenario, clock))
                .limit(clientCount)
                .toList();
    }

    /** The server's time starts now. */
    public static Trial open(Limiter limiter, Scenario scenario, Sizing sizing, ScheduledExecutorService timer) {
        double speed = (double) Sizing.STANDARD.call().toNanos() / sizing.call().toNanos();
        return new Trial(limiter.getFactory(), scenario, 1, ScaledClock.startNow(timer, speed));
    }

    /** On the simulated clock. Several clients each have a limiter of their own, and an equal share of the inputs. */
    public static Score simulate(Limiter limiter, Scenario scenario, int clientCount) {
        return simulate(limiter.getFactory(), scenario, clientCount);
    }

    static Score simulate(Client.Factory limiter, Scenario scenario, int clientCount) {
        SimulatedClock clock = new SimulatedClock();
        CompletableFuture<Score> score =
                new Trial(limiter, scenario, clientCount, ScaledClock.startNow(clock, 1)).run();
        clock.runUntilDone(score);
        return score.join();
    }

    public CompletableFuture<Score> run() {
        CompletableFuture<Void> job = runBurst(0);
        for (int burst : IntStream.range(1, scenario.burstCount()).toArray()) {
            job = job.thenCompose(_ -> clock.delay(scenario.idleNanos())).thenCompose(_ -> runBurst(burst));
        }
        long idleNanos = (scenario.burstCount() - 1) * scenario.idleNanos();
        // A job that gives up on throttling has lost its remaining inputs, which the server counts.
        return job.exceptionallyCompose(error -> error.getCause() instanceof ThrottledException
                        ? CompletableFuture.completedFuture(null)
                        : CompletableFuture.failedFuture(error))
                .thenApply(_ -> server.getScore(clock.getNanos() - idleNanos));
    }

    private CompletableFuture<Void> runBurst(int burst) {
        int start = scenario.inputs().size() * burst / scenario.burstCount();
        int end = scenario.inputs().size() * (burst + 1) / scenario.burstCount();
        return CompletableFuture.allOf(IntStream.range(0, clients.size())
                .mapToObj(client -> clients.get(client)
                        .run(
                                IntStream.iterate(start + client, index -> index < end, index -> index + clients.size())
                                        .boxed()
                                        .toList(),
                                server))
                .toArray(CompletableFuture<?>[]::new));
    }
}
