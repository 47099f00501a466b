/** Workloads measured beside hand-written JOCL, and the command that runs them. */
@NullMarked
package io.clactor.bench;

import org.jspecify.annotations.NullMarked;
