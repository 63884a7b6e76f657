package dev.inflight.internal.concurrent;

import org.jspecify.annotations.Nullable;

/** The context class loader and the scoped values of the thread that created a job or a call, for all its user code. */
@SuppressWarnings("ReferenceEquality") // Class loaders have identity.
public record CallerContext(@Nullable ClassLoader classLoader, ScopedValue.@Nullable Carrier bindings) {
    public static CallerContext capture(ScopedValue.@Nullable Carrier bindings) {
        return new CallerContext(Thread.currentThread().getContextClassLoader(), bindings);
    }

    /** Returns whether this thread has the context already. */
    public boolean isCurrent() {
        return bindings == null && Thread.currentThread().getContextClassLoader() == classLoader;
    }

    public void run(Runnable task) {
        call(() -> {
            task.run();
            return true;
        });
    }

    public <R extends @Nullable Object, X extends Throwable> R call(ScopedValue.CallableOp<R, X> task) throws X {
        ClassLoader previous = Thread.currentThread().getContextClassLoader();
        setClassLoader(classLoader);
        try {
            return bindings == null ? task.call() : bindings.call(task);
        } finally {
            setClassLoader(previous);
        }
    }

    private static void setClassLoader(@Nullable ClassLoader loader) {
        try {
            if (Thread.currentThread().getContextClassLoader() != loader) {
                Thread.currentThread().setContextClassLoader(loader);
            }
        } catch (SecurityException _) {
            // The threads of the JDK's default asynchronous channel group refuse it.
        }
    }
}
