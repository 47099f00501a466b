package io.clactor.memory;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The layout of an image's pixels. An immutable value. */
public final class ImageFormat {
  /** The channels of a pixel: OpenCL 1.2's {@code cl_channel_order}, in the order of its codes. */
  public enum Order {
    R(1),
    A(1),
    RG(2),
    RA(2),
    RGB(3),
    RGBA(4),
    BGRA(4),
    ARGB(4),
    INTENSITY(1),
    LUMINANCE(1),
    RX(2),
    RGX(3),
    RGBX(4);

    private final int channels;

    Order(int channels) {
      this.channels = channels;
    }
  }

  /** How a channel is stored: OpenCL 1.2's {@code cl_channel_type}, in the order of its codes. */
  public enum Channel {
    SNORM_INT8(1),
    SNORM_INT16(2),
    UNORM_INT8(1),
    UNORM_INT16(2),
    UNORM_SHORT_565(2),
    UNORM_SHORT_555(2),
    UNORM_INT_101010(4),
    SIGNED_INT8(1),
    SIGNED_INT16(2),
    SIGNED_INT32(4),
    UNSIGNED_INT8(1),
    UNSIGNED_INT16(2),
    UNSIGNED_INT32(4),
    HALF_FLOAT(2),
    FLOAT(4);

    private final int bytes;

    Channel(int bytes) {
      this.bytes = bytes;
    }

    private boolean packsWholePixel() {
      return this == UNORM_SHORT_565 || this == UNORM_SHORT_555 || this == UNORM_INT_101010;
    }
  }

  private final Order order;
  private final Channel channel;

  private ImageFormat(Order order, Channel channel) {
    this.order = Objects.requireNonNull(order, "order");
    this.channel = Objects.requireNonNull(channel, "channel");
  }

  /** The format with these channels, each stored this way. */
  public static ImageFormat of(Order order, Channel channel) {
    return new ImageFormat(order, channel);
  }

  /** The channels of a pixel. */
  public Order order() {
    return order;
  }

  /** How each channel is stored. */
  public Channel channel() {
    return channel;
  }

  /** The size of one pixel. */
  public int pixelBytes() {
    return channel.packsWholePixel() ? channel.bytes : channel.bytes * order.channels;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ImageFormat format
        && order == format.order
        && channel == format.channel;
  }

  @Override
  public int hashCode() {
    return Objects.hash(order, channel);
  }

  @Override
  public String toString() {
    return order + "/" + channel;
  }
}
