package io.clactor.internal.driver.jocl;

import com.typesafe.config.Config;
import io.clactor.internal.driver.Connector;
import io.clactor.internal.driver.Driver;
import io.clactor.platform.DeviceInfo;
import io.clactor.platform.DeviceType;
import java.util.function.Supplier;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;

/** The way to a device of this process, with what is known of its driver's habits. */
record JoclConnector(cl_platform_id platform, cl_device_id device, DeviceInfo info)
    implements Connector {
  @Override
  public Driver open(Config settings, Events events) {
    ProgramCache cache = ProgramCache.from(settings.getConfig("program-cache"));
    Supplier<Driver> open = () -> new JoclDriver(new Context(this, events), traits(), cache);
    return isOclgrind() ? SerialDriver.open(open) : open.get();
  }

  private Driver.Traits traits() {
    boolean cpu = info.is(DeviceType.CPU);
    boolean poclCpu = cpu && info.platform().name().equals("Portable Computing Language");
    boolean outOfOrder = info.queueProperties().contains(DeviceInfo.QueueProperty.OUT_OF_ORDER);
    return new Driver.Traits(
        outOfOrder,
        /* outOfOrderOverlaps= */ outOfOrder && poclCpu,
        /* cheapCallbacks= */ poclCpu,
        /* sharesHostMemory= */ poclCpu,
        /* usesHostCores= */ cpu);
  }

  boolean isOclgrind() {
    return info.platform().name().equals("Oclgrind");
  }
}
