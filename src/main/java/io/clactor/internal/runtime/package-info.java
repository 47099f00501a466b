/** The implementations of the root package's types, which put the other parts together. */
@NullMarked
package io.clactor.internal.runtime;

import org.jspecify.annotations.NullMarked;
