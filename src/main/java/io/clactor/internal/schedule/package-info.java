/**
 * The scheduler: admission, hazards, lanes and completion, as plain classes that an actor drives.
 */
@NullMarked
package io.clactor.internal.schedule;

import org.jspecify.annotations.NullMarked;
