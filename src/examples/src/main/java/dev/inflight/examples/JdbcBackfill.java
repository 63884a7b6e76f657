package dev.inflight.examples;

import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.http.HttpOperation;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * {@code JdbcBackfill JDBC_URL API_URL CHECKPOINT} requests API_URL followed by the id of each row in {@code customer},
 * and inserts the response into {@code profile (customer_id primary key, body)}. Run it again after a failure or a crash.
 */
class JdbcBackfill {
    final HttpClient client = HttpClient.newHttpClient();
    final SharedLimit api =
            SharedLimit.builder().inFlight(8).rate(500, Duration.ofSeconds(1)).build();
    final Map<Long, String> pendingProfiles = new HashMap<>();

    void main(String[] args) throws SQLException {
        var fetchProfile = HttpOperation.create(
                client,
                (Long id) -> HttpRequest.newBuilder(URI.create(args[1] + id)).build(),
                HttpResponse.BodyHandlers.ofString());
        // A commit would close the cursor, so the inserts have their own connection.
        try (var reader = DriverManager.getConnection(args[0]);
                var writer = DriverManager.getConnection(args[0]);
                var select = reader.prepareStatement("select id from customer order by id")) {
            // PostgreSQL streams rows only with a fetch size, inside a transaction.
            reader.setAutoCommit(false);
            select.setFetchSize(100);
            writer.setAutoCommit(false);
            var cursor = select.executeQuery();
            Iterable<Long> ids = () -> Stream.generate(() -> readNextId(cursor))
                    .takeWhile(Optional::isPresent)
                    .map(Optional::get)
                    .iterator();
            var job = Strategy.pool(api)
                    .retrying(3)
                    .timeout(Duration.ofSeconds(30))
                    // The cursor and the flush block.
                    .startingOn(Thread::startVirtualThread)
                    .withCheckpoint(Path.of(args[2]), (Long id) -> id.toString(), () -> insertProfiles(writer))
                    .forEachOutcome(ids, fetchProfile, this::recordOutcome);
            job.join();
            IO.println(job.progress());
            System.exit(job.progress().failed() == 0 ? 0 : 1);
        }
    }

    Optional<Long> readNextId(ResultSet cursor) {
        try {
            return cursor.next() ? Optional.of(cursor.getLong("id")) : Optional.empty();
        } catch (SQLException e) {
            throw new IllegalStateException("cannot read the next row of customer", e);
        }
    }

    void recordOutcome(Outcome<Long, HttpResponse<String>> outcome) {
        outcome.error().ifPresent(error -> IO.println(outcome.input() + " failed: " + error));
        if (outcome.succeeded()) {
            pendingProfiles.put(outcome.input(), outcome.value().body());
        }
    }

    /** A crash between the commit and the checkpoint's write repeats these rows, hence "on conflict". */
    void insertProfiles(Connection writer) throws SQLException {
        try (var insert = writer.prepareStatement("insert into profile values (?, ?) on conflict do nothing")) {
            for (var profile : pendingProfiles.entrySet()) {
                insert.setLong(1, profile.getKey());
                insert.setString(2, profile.getValue());
                insert.addBatch();
            }
            insert.executeBatch();
        }
        writer.commit();
        pendingProfiles.clear();
    }
}
