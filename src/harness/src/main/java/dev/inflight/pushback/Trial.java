package dev.inflight.pushback;

import dev.inflight.workload.SimulatedClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/** One limiter that knows nothing yet, on one fresh server, for one job. */
public final class Trial {
    private final Scenario scenario;
    private final ScaledClock clock;
    private final Server server;
    private final List<Client> clients;
    private volatile long elapsedNanos;

    private Trial(Client.Factory limiter, Scenario scenario, int clients, ScaledClock clock) {
        this.scenario = scenario;
        this.clock = clock;
        server = new Server(scenario, clock);
        this.clients = IntStream.range(0, clients)
                .mapToObj(client -> limiter.open(scenario, clock))
                .toList();
    }

    /** The server's time starts now. */
    public static Trial open(Limiter limiter, Scenario scenario, Sizing sizing, ScheduledExecutorService timer) {
        double speed = (double) Sizing.STANDARD.call().toNanos() / sizing.call().toNanos();
        return new Trial(limiter.getFactory(), scenario, 1, ScaledClock.startNow(timer, speed));
    }

    /** On the simulated clock. Several clients each have a limiter of their own, and an equal share of the inputs. */
    public static Score simulate(Limiter limiter, Scenario scenario, int clients) {
        return simulate(limiter.getFactory(), scenario, clients);
    }

    static Score simulate(Client.Factory limiter, Scenario scenario, int clients) {
        SimulatedClock clock = new SimulatedClock();
        Trial trial = new Trial(limiter, scenario, clients, ScaledClock.startNow(clock, 1));
        CompletableFuture<Void> job = trial.run();
        clock.runUntilDone(job);
        job.join();
        return trial.getScore();
    }

    /** Fails unless every input got its own answer. */
    public CompletableFuture<Void> run() {
        List<CompletableFuture<?>> jobs = new ArrayList<>();
        for (int client = 0; client < clients.size(); client++) {
            List<Integer> inputs = scenario.getInputs(client, clients.size());
            jobs.add(clients.get(client).run(inputs, server).thenAccept(results -> {
                elapsedNanos = clock.getNanos();
                if (!results.equals(inputs)) {
                    throw new IllegalStateException("the results are not those of the inputs, in order");
                }
            }));
        }
        return CompletableFuture.allOf(jobs.toArray(CompletableFuture<?>[]::new));
    }

    public Score getScore() {
        return server.getScore(elapsedNanos, scenario.getBestNanos());
    }
}
