package dev.inflight.examples;

import dev.inflight.Classification;
import dev.inflight.Operations;
import dev.inflight.SharedLimit;
import dev.inflight.Strategy;
import java.time.Duration;
import java.util.Map;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/**
 * {@code S3Copy SOURCE_BUCKET TARGET_BUCKET} copies every object of up to 5 GB, as fast as S3 allows. The SDK finds its
 * region and credentials as usual. The exit code is 0 only if every object was copied.
 */
class S3Copy {
    // The listing keeps the SDK's retries, because an iterator that throws fails the job.
    final S3Client listClient = S3Client.create();
    // For the copies, they would bypass the limit and hide SlowDown from it.
    final S3AsyncClient copyClient = S3AsyncClient.builder()
            .overrideConfiguration(configuration -> configuration.retryStrategy(AwsRetryStrategy.doNotRetry()))
            .build();
    // Keep the ceiling within the client's connection pool, 50 by default.
    final SharedLimit s3 = SharedLimit.builder().adaptive().inFlight(32).build();

    void main(String[] args) {
        var objects = listClient
                .listObjectsV2Paginator(request -> request.bucket(args[0]))
                .contents();
        // Return the SDK's own future: cancelling one from thenApply would not abort the request.
        var copy = Operations.withClassifier(
                (S3Object object) -> copyClient.copyObject(request -> request.sourceBucket(args[0])
                        .sourceKey(object.key())
                        .destinationBucket(args[1])
                        .destinationKey(object.key())),
                this::classifyError);
        var job = Strategy.pool(s3)
                .retrying(3)
                .timeout(Duration.ofSeconds(Long.getLong("timeoutSeconds", 300)))
                // The iterator blocks while it fetches a page.
                .startingOn(Thread::startVirtualThread)
                .forEachOutcome(objects, copy, outcome -> {
                    outcome.error()
                            .ifPresent(error -> IO.println(outcome.input().key() + " failed: " + error));
                });
        job.join();
        IO.println(job.progress());
        System.exit(job.progress().failed() == 0 ? 0 : 1);
    }

    Classification classifyError(Throwable error) {
        return switch (error) {
            case S3Exception e when e.isThrottlingException() -> Classification.throttled();
            // A copy can also fail after its status 200 has been sent. Such an exception counts as retryable.
            case S3Exception e -> Classification.ofHttp(e.statusCode(), Map.of());
            default -> Classification.retryable();
        };
    }
}
