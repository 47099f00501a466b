/** Another OpenCL library as one step among Clactor's commands. */
@NullMarked
package io.clactor.examples.blas;

import org.jspecify.annotations.NullMarked;
