package dev.inflight.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.examples.ApiServer.Response;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JdbcBackfillIT {
    private static final int LIMIT = 8;
    private static final int ROW_COUNT = 1000;
    private static final List<Integer> KILLING_IDS = List.of(300, 600);
    private static final int INVALID_ID = 950;

    @AutoClose
    private final ApiServer server = new ApiServer(ApiServer::parseLastSegment, this::respond);

    @AutoClose
    private volatile ExampleProcess process;

    JdbcBackfillIT() throws IOException {}

    @Test
    void aBackfillThatIsKilledTwiceInsertsEveryValidRow(@TempDir Path directory) throws Exception {
        Map<Integer, String> profiles = new HashMap<>();
        try (var postgres = new PostgresServer(directory);
                var connection = DriverManager.getConnection(postgres.getUrl());
                var statement = connection.createStatement()) {
            statement.execute("create table customer as select generate_series(1, " + ROW_COUNT + ") as id");
            statement.execute("create table profile (customer_id bigint primary key, body text)");
            var arguments = List.of(postgres.getUrl(), server.getUrl() + "/profiles/", "backfill.checkpoint");

            for (int exitCode : List.of(ExampleProcess.SIGKILL_EXIT_CODE, ExampleProcess.SIGKILL_EXIT_CODE, 1)) {
                process = new ExampleProcess(directory, Map.of(), JdbcBackfill.class, arguments);
                process.assertExitCode(exitCode);
            }

            try (var rows = statement.executeQuery("select customer_id, body from profile")) {
                while (rows.next()) {
                    profiles.put(rows.getInt(1), rows.getString(2));
                }
            }
        }

        assertThat(profiles)
                .isEqualTo(IntStream.rangeClosed(1, ROW_COUNT)
                        .filter(id -> id != INVALID_ID)
                        .boxed()
                        .collect(Collectors.toMap(id -> id, id -> "profile " + id)));
        assertThat(process.readOutput()).containsOnlyOnce(" failed: ").contains(INVALID_ID + " failed: ");
        assertThat(server.getStatuses(INVALID_ID)).containsExactly(400);
        assertThat(server.counter.getPeak()).isBetween(2, LIMIT);
        assertThat(server.countResponses(200) - profiles.size()).isBetween(0, KILLING_IDS.size() * 2 * LIMIT);
    }

    private synchronized Response respond(int id, int attempt) {
        if (id == INVALID_ID) {
            return new Response(400, "invalid id");
        } else if (id % 250 == 3 && attempt <= 4) {
            // More throttles than the example has attempts.
            return new Response(429, "too many requests");
        } else if (id % 50 == 7 && attempt == 1) {
            return new Response(500, "internal error");
        } else if (KILLING_IDS.contains(id) && attempt == 1) {
            process.kill();
        }
        return new Response(200, "profile " + id);
    }
}
