/** Commands as checked, immutable data. */
@NullMarked
package io.clactor.internal.command;

import org.jspecify.annotations.NullMarked;
