/** The exceptions. All are unchecked. */
@NullMarked
package io.clactor.error;

import org.jspecify.annotations.NullMarked;
