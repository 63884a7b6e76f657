package dev.inflight.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.SharedLimit;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cluster, Sentinel, TLS and authentication. */
class RedisDeploymentIT extends RedisFixture {
    private static final int SLOT_COUNT = 16_384;
    private static final String APP_USER = "user app on >secret " + DOCUMENTED_ACL;

    @Test
    void aClusterHoldsLimitsWithAnyNameAndItsFailoverIsFollowed() throws Exception {
        List<RedisServer> servers = new ArrayList<>();
        List<RedisAdmin> nodes = new ArrayList<>();
        for (int index = 0; index < 4; index++) {
            int busPort = RedisServer.findFreePort();
            RedisServer added = closeAfterTest(new RedisServer(
                    List.of("cluster-enabled yes", "cluster-port " + busPort, "repl-diskless-sync-delay 0", APP_USER)));
            RedisAdmin node = closeAfterTest(new RedisAdmin(added));
            if (index < 3) {
                node.getCommands()
                        .clusterAddSlots(IntStream.range(index * SLOT_COUNT / 3, (index + 1) * SLOT_COUNT / 3)
                                .toArray());
            }
            for (RedisAdmin earlier : nodes) {
                earlier.meetClusterNode(added.getPort(), busPort);
            }
            servers.add(added);
            nodes.add(node);
        }
        waitUntil(() ->
                nodes.stream().allMatch(node -> node.getCommands().clusterInfo().contains("cluster_state:ok")));
        int masterIndex = SlotHash.getSlot(KEY) * 3 / SLOT_COUNT;
        RedisAdmin replica = nodes.removeLast();
        replica.getCommands()
                .clusterReplicate(nodes.get(masterIndex).getCommands().clusterMyId());
        RedisClusterClient client = closeAfterTest(
                RedisClusterClient.create(servers.getLast().getUri().replace("//", "//app:secret@")));
        List<RedisLimitStore> stores = List.of(
                closeAfterTest(RedisLimitStore.builder().lease(LEASE).connect(client)),
                closeAfterTest(RedisLimitStore.builder().lease(LEASE).connect(client)));
        for (String name : List.of("a", "b", "c", "d", "{a}", "}{", "{}", "x{y}z")) {
            startJobs(
                            stores.stream()
                                    .map(store -> SharedLimit.builder()
                                            .inFlight(3)
                                            .withStore(store, name)
                                            .build())
                                    .toList(),
                            9,
                            20)
                    .join();
        }

        assertThat(api.getPeak()).isEqualTo(3);
        assertThat(nodes).allMatch(node -> node.getCommands().dbsize() > 0);

        waitUntil(() -> replica.getCommands().info("replication").contains("master_link_status:up"));
        int startCount = api.getStartCount();
        var jobs = startJobs(
                stores.stream().map(store -> createInFlightLimit(3, store)).toList(), 100, 50);
        waitUntil(() -> api.getStartCount() > startCount + 10);
        servers.get(masterIndex).kill();
        replica.getCommands().clusterFailover(false, true);
        jobs.join();

        assertThat(api.getPeak()).isEqualTo(3);
    }

    @Test
    void aMasterThatSentinelReplacesGrantsNothingBesideTheNewOne() throws Exception {
        String uri = startSentinel();
        SharedLimit.Builder builder = SharedLimit.builder().rate(50, SECOND);
        var _ = startJob(builder.withStore(connectStore(uri), NAME).build(), 0, 100_000, 0);
        waitUntil(() -> api.getStartCount() > 10);
        RedisClient client = closeAfterTest(RedisClient.create());
        var sentinel = client.connectSentinel(RedisURI.create(uri)).sync();
        waitUntil(() ->
                sentinel.replicas("main").stream().anyMatch(replica -> "ok".equals(replica.get("master-link-status"))));
        RedisAdmin master = closeAfterTest(new RedisAdmin(server));
        // A replica's link is up before its stream starts, and a newcomer cannot know of a state that was never
        // replicated.
        waitUntil(() -> master.getCommands().info("replication").matches("(?s).*state=online,offset=[1-9].*"));
        sentinel.failover("main");
        waitUntil(() -> ((InetSocketAddress) sentinel.getMasterAddrByName("main")).getPort() != server.getPort());
        startJob(builder.withStore(connectStore(uri), NAME).build(), 1, 50, 0).join();

        assertThat(api.getMaxWindowWeight(SECOND)).isLessThanOrEqualTo(50);
    }

    @Test
    void jobsSurviveTheLossOfASentinelsMaster() throws Exception {
        String uri = startSentinel();
        List<SharedLimit> limits = IntStream.range(0, 2)
                .mapToObj(_ -> createInFlightLimit(3, connectStore(uri)))
                .toList();
        var jobs = startJobs(limits, 60, 50);
        waitUntil(() -> api.getStartCount() > 10);
        server.kill();
        jobs.join();

        assertThat(api.getPeak()).isEqualTo(3);
    }

    @Test
    void theUsersClientConnectsWithTlsAndStaysOpen(@TempDir Path directory) throws Exception {
        requireProgram("openssl");
        String certificate = directory.resolve("certificate.pem").toString();
        String privateKey = directory.resolve("key.pem").toString();
        Process openssl = new ProcessBuilder(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=test",
                        "-addext",
                        "subjectAltName=IP:" + RedisServer.HOST,
                        "-keyout",
                        privateKey,
                        "-out",
                        certificate)
                .start();
        assertThat(openssl.waitFor()).isZero();
        int tlsPort = RedisServer.findFreePort();
        closeAfterTest(new RedisServer(List.of(
                "tls-port " + tlsPort,
                "tls-cert-file " + certificate,
                "tls-key-file " + privateKey,
                "tls-auth-clients no")));
        RedisClient client = closeAfterTest(RedisClient.create());
        client.setOptions(ClientOptions.builder()
                .sslOptions(SslOptions.builder()
                        .trustManager(Path.of(certificate).toFile())
                        .build())
                .build());
        RedisURI uri = RedisURI.create("rediss://" + RedisServer.HOST + ":" + tlsPort);
        try (RedisLimitStore store = RedisLimitStore.connect(client, uri)) {
            startJob(createInFlightLimit(2, store), 0, 6, 50).join();
        }

        assertThat(api.getPeak()).isEqualTo(2);
        assertThat(client.connect(uri).sync().exists(KEY)).isOne();
    }

    @Test
    void theDocumentedAclIsEnoughAndAWrongPasswordFailsBeforeTheTimeout() throws Exception {
        RedisServer secured = closeAfterTest(new RedisServer(List.of("user default off", APP_USER)));
        String address = "@" + RedisServer.HOST + ":" + secured.getPort();
        startJob(createInFlightLimit(2, connectWithShortLease("redis://app:secret" + address)), 0, 6, 50)
                .join();
        RedisLimitStore rejected =
                closeAfterTest(RedisLimitStore.builder().timeout(DAY).connect("redis://app:mistyped" + address));

        assertThat(api.getPeak()).isEqualTo(2);
        assertThat(startJob(createInFlightLimit(2, rejected), 0, 1, 0))
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withMessageContaining("WRONGPASS")
                .withMessageNotContaining("mistyped");
    }

    /** Replaces {@code server} by a master with a replica, and returns the URI of their Sentinel. */
    private String startSentinel() throws Exception {
        server = closeAfterTest(new RedisServer(List.of("repl-diskless-sync-delay 0", APP_USER)));
        RedisServer replica = closeAfterTest(
                new RedisServer(List.of("replicaof " + RedisServer.HOST + " " + server.getPort(), APP_USER)));
        RedisAdmin replicaAdmin = closeAfterTest(new RedisAdmin(replica));
        waitUntil(() -> replicaAdmin.getCommands().info("replication").contains("master_link_status:up"));
        RedisServer sentinel = closeAfterTest(new RedisServer(
                List.of(
                        "sentinel monitor main " + RedisServer.HOST + " " + server.getPort() + " 1",
                        "sentinel down-after-milliseconds main 2000"),
                "--sentinel"));
        return "redis-sentinel://app:secret@" + RedisServer.HOST + ":" + sentinel.getPort() + "?sentinelMasterId=main";
    }
}
