package dev.inflight.examples;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import dev.inflight.examples.ApiServer.Response;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LlmBatchIT {
    private static final int LIMIT = 8;
    /** Without the refunds of actual tokens, the example's hourly budget would last for 122 prompts. */
    private static final int PROMPT_COUNT = 400;

    private static final int KILLING_INPUT = 100;
    private static final int STALLING_INPUT = 200;
    private static final int UNAUTHORIZED_INPUT = 380;
    private static final int NO_CREDIT_INPUT = 390;
    private static final int BUCKET_SIZE = 20;
    private static final int REQUESTS_PER_SECOND = 50;

    private final ObjectMapper json = new ObjectMapper();

    @AutoClose
    private final ApiServer server = new ApiServer(this::parseInput, this::respond);

    @AutoClose
    private volatile ExampleProcess process;

    @TempDir
    private Path directory;

    private double availableRequests = BUCKET_SIZE;
    private long refillNanos = System.nanoTime();
    private int quotaRejectionCount;
    private final Map<Integer, Integer> admissionCounts = new HashMap<>();
    private volatile boolean stallAborted;

    LlmBatchIT() throws IOException {}

    @Test
    void aKilledBatchResumesAndAnswersEveryValidPrompt() throws Exception {
        Files.write(
                directory.resolve("prompts.jsonl"),
                IntStream.range(0, PROMPT_COUNT)
                        .mapToObj(input -> "{\"id\": \"p" + input + "\", \"text\": \"" + input + "\"}")
                        .toList());
        Path answersFile = directory.resolve("answers.jsonl");

        startBatch();
        process.assertExitCode(ExampleProcess.SIGKILL_EXIT_CODE);
        // What a kill during a write leaves.
        Files.writeString(answersFile, "{\"id\":\"p1", APPEND);
        startBatch();
        process.assertExitCode(1);

        Map<String, String> answers = new HashMap<>();
        for (String line : Files.readAllLines(answersFile)) {
            var answer = json.readTree(line);
            answers.put(answer.get("id").asText(), answer.get("text").asText());
        }
        assertThat(answers)
                .isEqualTo(IntStream.range(0, PROMPT_COUNT)
                        .filter(input -> input != UNAUTHORIZED_INPUT && input != NO_CREDIT_INPUT)
                        .boxed()
                        .collect(Collectors.toMap(input -> "p" + input, input -> "é\n" + input)));
        assertThat(process.readOutput()).contains("p380 failed", "p390 failed", "[" + "#".repeat(30) + "]");
        assertThat(server.counter.getPeak()).isBetween(2, LIMIT);
        assertThat(server.countResponses(200)).isBetween(answers.size(), answers.size() + 2 * LIMIT);
        assertThat(stallAborted).as("the timeout closed the stalled request").isTrue();
        synchronized (this) {
            assertThat(admissionCounts).containsEntry(UNAUTHORIZED_INPUT, 1).containsEntry(NO_CREDIT_INPUT, 1);
            assertThat(quotaRejectionCount).isLessThanOrEqualTo(2 * LIMIT);
        }
    }

    private void startBatch() throws IOException {
        process = new ExampleProcess(
                directory,
                Map.of("OPENAI_BASE_URL", server.getUrl() + "/v1", "OPENAI_API_KEY", "dummy"),
                LlmBatch.class,
                List.of("test-model", "prompts.jsonl", "answers.jsonl"));
    }

    private int parseInput(HttpExchange exchange) throws IOException {
        return json.readTree(exchange.getRequestBody())
                .at("/messages/0/content")
                .asInt();
    }

    private Response respond(int input, int attempt) throws InterruptedException {
        if (input == STALLING_INPUT && server.getStatuses(input).contains(ApiServer.STALL.status())) {
            stallAborted = server.awaitStallDisconnected();
        }
        return respondWithinQuota(input);
    }

    /** A token bucket of requests, announced in OpenAI's headers. */
    private synchronized Response respondWithinQuota(int input) {
        long nowNanos = System.nanoTime();
        availableRequests =
                Math.min(BUCKET_SIZE, availableRequests + (nowNanos - refillNanos) / 1e9 * REQUESTS_PER_SECOND);
        refillNanos = nowNanos;
        if (availableRequests < 1) {
            quotaRejectionCount++;
            return createError(429, "rate_limit_exceeded");
        }
        availableRequests--;
        int admissionCount = admissionCounts.merge(input, 1, Integer::sum);
        if (input == UNAUTHORIZED_INPUT) {
            return createError(401, "invalid_api_key");
        } else if (input == NO_CREDIT_INPUT) {
            return createError(429, "insufficient_quota");
        } else if (input % 50 == 3 && admissionCount <= 4) {
            // More throttles than the example has attempts.
            return createError(429, "rate_limit_exceeded");
        } else if (input % 50 == 7 && admissionCount == 1) {
            return createError(500, "server_error");
        } else if (input == STALLING_INPUT && admissionCount == 1) {
            return ApiServer.STALL;
        } else if (input == KILLING_INPUT && admissionCount == 1) {
            process.kill();
        }
        return createResponse(200, """
                {"id": "c", "object": "chat.completion", "created": 0, "model": "test-model",
                 "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "é\\n%d"}}],
                 "usage": {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}}""".formatted(input));
    }

    private Response createError(int status, String code) {
        return createResponse(status, "{\"error\": {\"message\": \"test\", \"code\": \"" + code + "\"}}");
    }

    private Response createResponse(int status, String body) {
        long resetMillis = (long) Math.ceil((BUCKET_SIZE - availableRequests) * 1000 / REQUESTS_PER_SECOND);
        var headers = Map.of(
                "content-type",
                "application/json",
                "x-ratelimit-limit-requests",
                String.valueOf(BUCKET_SIZE),
                "x-ratelimit-remaining-requests",
                String.valueOf((int) availableRequests),
                "x-ratelimit-reset-requests",
                resetMillis + "ms");
        return new Response(status, headers, body);
    }
}
