/** Chooses what to run, drives JMH and keeps its results. */
@NullMarked
package dev.inflight.run;

import org.jspecify.annotations.NullMarked;
