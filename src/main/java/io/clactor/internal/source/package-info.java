/** The handling of OpenCL C text before a compiler sees it. */
@NullMarked
package io.clactor.internal.source;

import org.jspecify.annotations.NullMarked;
