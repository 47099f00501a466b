/** Pointers into device and pinned buffers, and the numbers that stand for them. */
@NullMarked
package io.clactor.internal.pointer;

import org.jspecify.annotations.NullMarked;
