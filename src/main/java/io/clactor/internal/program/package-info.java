/** Built programs, their kernels and their cache. */
@NullMarked
package io.clactor.internal.program;

import org.jspecify.annotations.NullMarked;
