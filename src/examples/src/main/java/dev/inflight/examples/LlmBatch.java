package dev.inflight.examples;

import static java.nio.file.StandardOpenOption.APPEND;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.OpenAIServiceException;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import dev.inflight.Blocking;
import dev.inflight.Classification;
import dev.inflight.Operations;
import dev.inflight.Outcome;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * {@code LlmBatch MODEL PROMPTS ANSWERS} answers each line {@code {"id": …, "text": …}} of a JSONL file. The SDK reads
 * {@code OPENAI_API_KEY}. Run it again after a failure or a crash; a crash can repeat a few ids in ANSWERS.
 */
class LlmBatch {
    record Prompt(String id, String text) {}

    record Answer(String jsonLine, long tokenCount, Map<String, List<String>> headers) {}

    static final long MAX_OUTPUT_TOKENS = 4096;

    final ObjectMapper json = new ObjectMapper();
    final List<String> pendingLines = new ArrayList<>();

    void main(String[] args) throws IOException, InterruptedException {
        MappingIterator<Prompt> reader = json.readerFor(Prompt.class).readValues(new File(args[1]));
        List<Prompt> prompts = reader.readAll();
        removePartialLine(args[2]);
        // The SDK's own retries would bypass the limit.
        var client = OpenAIOkHttpClient.builder().fromEnv().maxRetries(0).build();
        // An interrupt stops the blocking client's call. The asynchronous client's future ignores cancel.
        var complete = Blocking.of((Prompt prompt) -> completePrompt(client, args[0], prompt));
        complete = Operations.withRateLimitHeaders(complete, Answer::headers);
        complete = Operations.withActualWeight(complete, Answer::tokenCount);
        complete = Operations.withClassifier(complete, this::classifyError);
        // The headers give the account's quotas. This budget caps the cost; a failed or throttled call keeps its
        // estimate.
        var api = SharedLimit.builder().inFlight(8).budget(500_000, Duration.ofHours(1));
        var job = Strategy.pool(api.build())
                .retrying(3)
                .timeout(Duration.ofSeconds(Long.getLong("timeoutSeconds", 120)))
                .weighing((Prompt prompt) -> prompt.text().length() / 4 + MAX_OUTPUT_TOKENS)
                .withCheckpoint(Path.of(args[2] + ".checkpoint"), Prompt::id, () -> {
                    Files.write(Path.of(args[2]), pendingLines, APPEND);
                    pendingLines.clear();
                })
                .forEachOutcome(prompts, complete, this::recordOutcome);
        while (!job.isDone()) {
            Thread.sleep(200);
            var progress = job.progress();
            long barLength = 30 * (progress.succeeded() + progress.failed()) / Math.max(1, prompts.size());
            System.err.printf("[%-30s] %s\033[K\r", "#".repeat((int) barLength), progress);
        }
        System.err.println();
        job.join();
        System.exit(job.progress().failed() == 0 ? 0 : 1);
    }

    Answer completePrompt(OpenAIClient client, String model, Prompt prompt) throws IOException {
        var request = ChatCompletionCreateParams.builder().model(model).addUserMessage(prompt.text());
        request.maxCompletionTokens(MAX_OUTPUT_TOKENS);
        try (var response = client.chat().completions().withRawResponse().create(request.build())) {
            var completion = response.parse();
            String text = completion.choices().getFirst().message().content().orElse("");
            String line = json.writeValueAsString(Map.of("id", prompt.id(), "text", text));
            long tokenCount = completion.usage().orElseThrow().totalTokens();
            return new Answer(line, tokenCount, response.headers().asMap());
        }
    }

    Classification classifyError(Throwable error) {
        if (!(error instanceof OpenAIServiceException e)) {
            return Classification.retryable();
        }
        // insufficient_quota has status 429, but waiting does not add credit.
        return e.code().orElse("").equals("insufficient_quota")
                ? Classification.permanent()
                : Classification.ofHttp(e.statusCode(), e.headers().asMap());
    }

    void recordOutcome(Outcome<Prompt, Answer> outcome) {
        outcome.error().ifPresent(error -> IO.println(outcome.input().id() + " failed: " + error));
        if (outcome.succeeded()) {
            pendingLines.add(outcome.value().jsonLine());
        }
    }

    /** A crash can leave a partial last line, which would corrupt the next line that is appended. */
    void removePartialLine(String path) throws IOException {
        try (var file = new RandomAccessFile(path, "rw")) {
            for (long length = file.length(); length > 0; file.setLength(--length)) {
                file.seek(length - 1);
                if (file.read() == '\n') {
                    break;
                }
            }
        }
    }
}
