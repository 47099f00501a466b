package io.clactor.command;

/** What a command does: OpenCL 1.2's {@code cl_command_type}. The GL ones are names only. */
public enum CommandType {
  NDRANGE_KERNEL,
  /** A launch of one work-item. */
  TASK,
  /** Java code: a host task, a loan of native handles, or a copy within the host. */
  NATIVE_KERNEL,
  READ_BUFFER,
  WRITE_BUFFER,
  COPY_BUFFER,
  READ_IMAGE,
  WRITE_IMAGE,
  COPY_IMAGE,
  COPY_IMAGE_TO_BUFFER,
  COPY_BUFFER_TO_IMAGE,
  MAP_BUFFER,
  MAP_IMAGE,
  UNMAP_MEM_OBJECT,
  MARKER,
  ACQUIRE_GL_OBJECTS,
  RELEASE_GL_OBJECTS,
  READ_BUFFER_RECT,
  WRITE_BUFFER_RECT,
  COPY_BUFFER_RECT,
  USER,
  BARRIER,
  MIGRATE_MEM_OBJECTS,
  FILL_BUFFER,
  FILL_IMAGE
}
