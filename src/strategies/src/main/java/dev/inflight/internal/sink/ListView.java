package dev.inflight.internal.sink;

import java.util.AbstractList;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** An unmodifiable list whose elements are created when they are read. */
public final class ListView<E extends @Nullable Object> extends AbstractList<E> implements RandomAccess {
    private final int size;
    private final IntFunction<E> getElement;

    public ListView(int size, IntFunction<E> getElement) {
        this.size = size;
        this.getElement = getElement;
    }

    @Override
    public E get(int index) {
        return getElement.apply(Objects.checkIndex(index, size));
    }

    @Override
    public int size() {
        return size;
    }
}
