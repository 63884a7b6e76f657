package dev.inflight.examples;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.inflight.Blocking;
import dev.inflight.Job;
import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import dev.inflight.ThrottledException;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/**
 * {@code PriceService --supplier=URL --skus=FILE --export=FILE} serves a supplier's prices, and exports them in the
 * background. Handlers and export share one limit. After SIGTERM, the next start resumes the export and repeats nothing.
 */
@SpringBootApplication
@RestController
class PriceService {
    final SharedLimit supplier = SharedLimit.of(4);
    // Handlers go ahead of the export, and are rejected before their own clients time out.
    final SharedLimit interactive = supplier.withPriority(1).withMaxWait(Duration.ofSeconds(1));
    final List<String> pendingLines = new ArrayList<>();
    final RestClient client;
    final Job<String, String, ?> export;

    PriceService(
            @Value("${supplier}") String url,
            @Value("${skus}") File skus,
            @Value("${export}") File output,
            MeterRegistry registry)
            throws IOException {
        // Unlike Apache's client, the JDK's does not retry a 429 behind the limit.
        var factory = new JdkClientHttpRequestFactory();
        factory.setReadTimeout(Duration.ofSeconds(30));
        client = RestClient.builder().baseUrl(url).requestFactory(factory).build();
        registry.gauge("supplier.waiting", supplier, limit -> limit.getStats().waiting());
        FunctionCounter.builder(
                        "supplier.throttled",
                        supplier,
                        limit -> limit.getStats().throttled())
                .register(registry);
        export = Strategy.pool(supplier)
                .retrying(3, error -> !(error instanceof HttpClientErrorException))
                .withCheckpoint(Path.of(output + ".checkpoint"), (String sku) -> sku, () -> {
                    Files.write(output.toPath(), pendingLines, CREATE, APPEND);
                    pendingLines.clear();
                })
                .forEachOutcome(Files.readAllLines(skus.toPath()), Blocking.of(this::fetchPrice), this::recordOutcome);
    }

    static void main(String[] args) {
        SpringApplication.run(PriceService.class, args);
    }

    /** The call stays on the request's thread, with its MDC, security context and transaction. */
    @GetMapping("/prices/{sku}")
    String getPrice(@PathVariable("sku") String sku) throws Exception {
        return interactive.callBlocking(() -> fetchPrice(sku));
    }

    @ExceptionHandler({RejectedExecutionException.class, ThrottledException.class})
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    void rejectRequest() {}

    /** Lets the calls in flight finish, and waits until their prices and the checkpoint are written. */
    @EventListener(ContextClosedEvent.class)
    void stopExport() {
        export.stop();
        export.ledger().join();
    }

    String fetchPrice(String sku) {
        try {
            return client.get().uri("/{sku}", sku).retrieve().requiredBody(String.class);
        } catch (HttpClientErrorException.TooManyRequests e) {
            var headers = e.getResponseHeaders();
            throw ThrottledException.retryAfter(headers == null ? null : headers.getFirst("Retry-After"));
        }
    }

    void recordOutcome(Outcome<String, String> outcome) {
        outcome.error().ifPresent(error -> IO.println(outcome.input() + " failed: " + error));
        if (outcome.succeeded()) {
            pendingLines.add(outcome.input() + "," + outcome.value());
        }
    }
}
