/** What an operation tells its attempt, and the futures of the operations that the library provides. */
package dev.inflight.internal.operation;
