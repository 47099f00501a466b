/** Graphs of commands, request batching, groups of devices and the data that stays on them. */
@NullMarked
package io.clactor.graph;

import org.jspecify.annotations.NullMarked;
