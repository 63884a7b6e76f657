/**
 * What a store implements to keep the state of a limit outside the process. Start at {@link
 * dev.inflight.spi.LimitStore}. Users of the library need nothing from this package.
 */
@NullMarked
package dev.inflight.spi;

import org.jspecify.annotations.NullMarked;
