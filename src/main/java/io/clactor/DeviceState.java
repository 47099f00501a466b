package io.clactor;

/** Whether a device can do work. More states may be added. */
public enum DeviceState {
  /** It is being opened. Commands wait. */
  STARTING,
  READY,
  /** Its actor or worker is restarting. Commands wait. */
  RESTARTING,
  /** It faulted or hung, and will not come back. Commands fail. */
  LOST,
  /** It refuses new work and is draining. */
  CLOSING,
  CLOSED
}
