/** The strategies: one class for each rule on when the next input may start. */
@NullMarked
package dev.inflight.internal.schedule;

import org.jspecify.annotations.NullMarked;
