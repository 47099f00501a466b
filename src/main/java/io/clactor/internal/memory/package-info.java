/** Handles, their lifetimes, and the pools behind them. */
@NullMarked
package io.clactor.internal.memory;

import org.jspecify.annotations.NullMarked;
