/** Programs, kernels, their arguments and their ranges. */
@NullMarked
package io.clactor.kernel;

import org.jspecify.annotations.NullMarked;
