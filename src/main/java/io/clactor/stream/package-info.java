/**
 * Device work as a stage of a stream: a Pekko Streams flow, or a processor that needs only the JDK.
 */
@NullMarked
package io.clactor.stream;

import org.jspecify.annotations.NullMarked;
