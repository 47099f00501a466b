/** The messages behind the public actor protocol. */
@NullMarked
package io.clactor.internal.protocol;

import org.jspecify.annotations.NullMarked;
