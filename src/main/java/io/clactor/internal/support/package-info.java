/** Settings, threads and counters that the other internal packages share. */
@NullMarked
package io.clactor.internal.support;

import org.jspecify.annotations.NullMarked;
