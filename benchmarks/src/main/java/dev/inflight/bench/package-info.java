/** The JMH classes: what runs inside a fork. */
@NullMarked
package dev.inflight.bench;

import org.jspecify.annotations.NullMarked;
