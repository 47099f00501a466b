package io.clactor.internal.driver.jocl;

import com.sun.jna.Native;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jocl.NativePointerObject;

/**
 * Raw addresses in JOCL's objects. For a pointer to a buffer JOCL calls back into Java on every
 * use, while one that holds an address costs a field read and can be used again for another.
 */
final class Addresses {
  private static final VarHandle ADDRESS = addressField();

  private Addresses() {}

  private static VarHandle addressField() {
    try {
      return MethodHandles.privateLookupIn(NativePointerObject.class, MethodHandles.lookup())
          .findVarHandle(NativePointerObject.class, "nativePointer", long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot reach JOCL's addresses; Clactor needs JOCL 2.0.6", e);
    }
  }

  /** The address of a direct buffer's byte 0. The caller keeps the buffer reachable. */
  static long of(ByteBuffer direct) {
    return com.sun.jna.Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  /** Makes {@code object} stand for {@code address}, and returns it. */
  static <T extends NativePointerObject> T aim(T object, long address) {
    ADDRESS.set((NativePointerObject) object, address);
    return object;
  }
}
