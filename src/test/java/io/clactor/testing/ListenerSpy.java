package io.clactor.testing;

import io.clactor.Device;
import java.lang.reflect.Proxy;
import java.util.Set;

/** Shows which listeners the code under test has on a device. */
public final class ListenerSpy {
  private ListenerSpy() {}

  /** The device, with {@code listeners} kept equal to those added through it and not removed. */
  public static Device around(Device device, Set<Object> listeners) {
    return (Device)
        Proxy.newProxyInstance(
            ListenerSpy.class.getClassLoader(),
            new Class<?>[] {Device.class},
            (proxy, method, args) -> {
              if (method.getName().equals("addListener")) {
                listeners.add(args[0]);
              } else if (method.getName().equals("removeListener")) {
                listeners.remove(args[0]);
              }
              return method.invoke(device, args);
            });
  }
}
