/** Device and host memory: buffers, images, pointers and their element types. */
@NullMarked
package io.clactor.memory;

import org.jspecify.annotations.NullMarked;
