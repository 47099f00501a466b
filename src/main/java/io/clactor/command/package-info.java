/** Commands, their events, and the device actor's protocol. */
@NullMarked
package io.clactor.command;

import org.jspecify.annotations.NullMarked;
