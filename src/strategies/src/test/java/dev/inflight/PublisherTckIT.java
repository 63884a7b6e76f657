package dev.inflight;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.inflight.testing.Await;
import io.reactivex.rxjava3.core.Flowable;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.reactivestreams.FlowAdapters;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;

/** The Reactive Streams TCK on both publishers. Its checks are TestNG's, so they are called here, and a skip fails. */
class PublisherTckIT {
    private static final long NO_SIGNALS_TIMEOUT_MILLIS = 20;

    @TestFactory
    Stream<DynamicTest> publishInOrder() {
        return createTckTests(inputs -> Strategy.pool(4).publishInOrder(inputs, PublisherTckIT::startCall, 8));
    }

    @TestFactory
    Stream<DynamicTest> transformInOrder() {
        return createTckTests(inputs -> Strategy.pool(4)
                .transformInOrder(
                        FlowAdapters.toFlowPublisher(Flowable.fromIterable(inputs)), PublisherTckIT::startCall, 8));
    }

    private static CompletableFuture<Long> startCall(long input) {
        return input % 3 == 0
                ? completedFuture(input)
                : CompletableFuture.supplyAsync(() -> input, ForkJoinPool.commonPool());
    }

    private static Stream<DynamicTest> createTckTests(Function<Iterable<Long>, Flow.Publisher<Long>> createPublisher) {
        // The TCK's "untested_" methods stand for rules that it has no check for.
        List<Method> checks = Arrays.stream(FlowPublisherVerification.class.getMethods())
                .filter(method -> method.getName().matches("(required|optional|stochastic)_.*"))
                .sorted(Comparator.comparing(Method::getName))
                .toList();
        assertThat(checks).hasSizeGreaterThan(30);
        return checks.stream()
                .map(check -> dynamicTest(check.getName(), () -> check.invoke(createVerification(createPublisher))));
    }

    private static FlowPublisherVerification<Long> createVerification(
            Function<Iterable<Long>, Flow.Publisher<Long>> createPublisher) {
        TestEnvironment environment =
                new TestEnvironment(Await.TIMEOUT.toMillis(), NO_SIGNALS_TIMEOUT_MILLIS, NO_SIGNALS_TIMEOUT_MILLIS);
        return new FlowPublisherVerification<Long>(environment, 300) {
            @Override
            public Flow.Publisher<Long> createFlowPublisher(long elements) {
                return createPublisher.apply(() -> LongStream.range(0, elements).iterator());
            }

            @Override
            public Flow.Publisher<Long> createFailedFlowPublisher() {
                return createPublisher.apply(() -> {
                    throw new IllegalStateException("expected source failure");
                });
            }
        };
    }
}
