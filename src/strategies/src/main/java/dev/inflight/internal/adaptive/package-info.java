/** The algorithm that learns a limit from samples. It uses no thread and no clock. */
@NullMarked
package dev.inflight.internal.adaptive;

import org.jspecify.annotations.NullMarked;
