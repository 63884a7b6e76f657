/** The strategies: one class for each rule on when the next input may start. */
package dev.inflight.internal.schedule;
