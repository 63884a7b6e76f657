/** Servers that throttle or queue, each with its best possible time, and the limiters that are compared on them. */
@NullMarked
package dev.inflight.pushback;

import org.jspecify.annotations.NullMarked;
