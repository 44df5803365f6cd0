/** Statistics, warnings, Flight Recorder events and the notification of listeners. */
@NullMarked
package dev.batten.internal.monitor;

import org.jspecify.annotations.NullMarked;
