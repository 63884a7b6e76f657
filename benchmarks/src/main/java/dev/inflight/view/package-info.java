/** Turns the suite's results, timelines and plans into documents. */
@NullMarked
package dev.inflight.view;

import org.jspecify.annotations.NullMarked;
