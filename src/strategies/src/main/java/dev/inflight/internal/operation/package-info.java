/** What an operation tells its attempt, and the futures of the operations that the library provides. */
@NullMarked
package dev.inflight.internal.operation;

import org.jspecify.annotations.NullMarked;
