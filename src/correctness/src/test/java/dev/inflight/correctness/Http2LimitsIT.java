package dev.inflight.correctness;

import static java.net.http.HttpResponse.BodyHandlers.discarding;
import static org.assertj.core.api.Assertions.assertThat;

import dev.inflight.Strategy;
import dev.inflight.http.HttpOperation;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** nginx's HTTP/2 limits: on the streams of a connection, and on its requests, after which nginx closes it. */
class Http2LimitsIT {
    private static final String PASSWORD = "password";
    private static final String LISTEN_OPTIONS =
            "ssl http2; ssl_certificate server.pem; ssl_certificate_key server.pem; ";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "http2_max_concurrent_streams 20,proxy_buffering on,400,150",
        "keepalive_requests 1000,return 204,5000,100"
    })
    void noInputFailsAndEachIsServedOnce(String serverDirective, String locationDirective, int inputCount, int limit)
            throws Exception {
        List<Integer> inputs = IntStream.range(0, inputCount).boxed().toList();
        SSLContext context = createCertificate();
        try (Nginx nginx = new Nginx(directory, LISTEN_OPTIONS + serverDirective, locationDirective);
                HttpClient client = HttpClient.newBuilder()
                        .sslContext(context)
                        .proxy(HttpClient.Builder.NO_PROXY)
                        .build()) {
            Function<Integer, HttpRequest> createRequest = input -> HttpRequest.newBuilder(
                            URI.create(nginx.getUri(input).toString().replace("http:", "https:")))
                    .build();
            // With a connection open, all later requests share it.
            client.send(createRequest.apply(-1), discarding());

            var responses = Strategy.pool(limit)
                    .map(inputs, HttpOperation.create(client, createRequest, discarding()))
                    .get();

            assertThat(responses).allMatch(response -> response.version() == HttpClient.Version.HTTP_2);
            assertThat(nginx.readAccessLog().stream().skip(1).map(Nginx.Request::input))
                    .containsExactlyInAnyOrderElementsOf(inputs);
        }
    }

    /** Writes a self-signed certificate and its key for nginx, and returns a context that trusts it. */
    private SSLContext createCertificate() throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of(("-genkeypair -alias server -keyalg EC -dname CN=test -ext san=ip:127.0.0.1"
                        + " -keystore server.p12 -storepass " + PASSWORD)
                .split(" ")));
        assertThat(new ProcessBuilder(command)
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .isZero();
        KeyStore store = KeyStore.getInstance(directory.resolve("server.p12").toFile(), PASSWORD.toCharArray());
        Files.writeString(
                directory.resolve("server.pem"),
                formatPem("CERTIFICATE", store.getCertificate("server").getEncoded())
                        + formatPem(
                                "PRIVATE KEY",
                                store.getKey("server", PASSWORD.toCharArray()).getEncoded()));
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    private static String formatPem(String label, byte[] content) {
        return "-----BEGIN " + label + "-----\n" + Base64.getMimeEncoder().encodeToString(content) + "\n-----END "
                + label + "-----\n";
    }
}
